#[path = "../../e2e/remote/common.rs"]
mod common;
mod s3;
mod server;
mod slurm;
