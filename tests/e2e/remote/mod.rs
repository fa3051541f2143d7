mod cache;
mod common;
mod credentials;
mod executor;
mod licensed;
