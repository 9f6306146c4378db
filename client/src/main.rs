//! `jarvig`: the command line, which also opens the editor.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
