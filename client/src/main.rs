//! `jarvig`: the editor and the command line.

mod blobs;
mod cli;
mod clock;
mod editor;
mod files;

fn main() -> std::process::ExitCode {
    cli::main()
}
