//! The `rtml-make` program.

use include_dir::{Dir, include_dir};

/// Resolving a large graph is mostly small allocations, which this makes a fifth quicker.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What `init` writes. It is embedded here, so that editing a pipeline does not recompile the library.
static STARTER: [(&str, Dir); 2] = [
    ("pipelines", include_dir!("$CARGO_MANIFEST_DIR/pipelines")),
    ("rules", include_dir!("$CARGO_MANIFEST_DIR/rules")),
];

fn main() -> std::process::ExitCode {
    rtml_make::cli::main(&STARTER)
}
