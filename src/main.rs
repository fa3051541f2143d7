//! The `rtml-make` program.

/// Resolving a large graph is mostly small allocations, which this makes a fifth quicker.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rtml_make::cli::main()
}
