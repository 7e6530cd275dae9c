//! `check` and `replay`, through the binary, with a stand-in scanner.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod agents;
mod commands;
mod comparing;
mod given;
mod links;
mod output;
mod passes;
mod pushes;
mod replay;
mod reuse;
mod reuse_limits;
mod settings;
mod shards;
mod signed;
mod support;
mod work_tree;
