//! Adopting scanseal: `init`, the CI platforms' context and outputs, the action, the template and their docs.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod action;
mod context;
mod docs;
mod init;
mod install;
mod ledger;
mod outputs;
mod platform;
mod scripts;
mod shards;
mod template;
