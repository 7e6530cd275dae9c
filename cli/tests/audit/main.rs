//! The audit, on real histories. The ignored tests need more than git, and `.ci/browser` runs them.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod account;
mod browser;
mod checked;
mod exposure;
mod formats;
mod inner;
mod input;
mod landings;
mod log;
mod merges;
mod names;
mod offline;
mod overview;
mod page;
mod page_reading;
mod page_search;
mod policies;
mod project;
mod ranges;
mod rescans;
mod samples;
mod scans;
mod targets;
mod timing;
