//! `doctor`, on set-ups with one fault each.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod ci_files;
mod kernel;
mod key;
mod ledger;
mod policy;
mod report;
mod repository;
mod scanners;
mod set_up;
