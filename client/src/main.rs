//! `jarvig`: the editor and the command line.

mod blobs;
mod cli;
mod editor;

fn main() -> std::process::ExitCode {
    cli::main()
}
