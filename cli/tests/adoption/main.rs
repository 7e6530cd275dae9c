//! Adopting scanseal: `init`, the CI platforms' context and outputs, the action, the template and their docs.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod action;
mod cancelling;
mod context;
mod fetch;
mod init;
mod install;
mod ledger;
mod migrating;
mod outputs;
mod platform;
mod recipes;
mod released;
mod scripts;
mod setup;
mod shards;
mod template;
