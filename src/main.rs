//! The `rtml-make` program.

fn main() -> std::process::ExitCode {
    rtml_make::cli::main()
}
