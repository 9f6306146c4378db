//! `jarvig`: the editor and the command line.

fn main() -> std::process::ExitCode {
    jarvig::main()
}
