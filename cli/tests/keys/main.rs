//! Keys, keyless signing, and who is trusted when.
#![allow(clippy::unwrap_used)]

#[path = "../lab/mod.rs"]
mod lab;

mod ci;
mod forms;
mod identities;
mod keyless;
mod outages;
mod peers;
mod receipts;
mod stand_in;
mod summaries;
mod trust;
