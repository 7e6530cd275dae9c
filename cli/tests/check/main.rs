//! `check` and `replay`, through the binary, with a stand-in scanner.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod commands;
mod comparing;
mod given;
mod output;
mod replay;
mod signed;
mod support;
mod work_tree;
