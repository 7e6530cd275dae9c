//! The binary, end to end.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod cases;
mod docs;
mod examples;
mod git;
mod golden;
mod golden_v2;
mod killed;
mod ledger;
mod limits;
mod listing;
mod output;
mod real_scanners;
mod run;
mod scope;
mod shared_log;
mod sign;
mod snapshots;
mod transcript;
mod waive;
