//! `judge` on facts that are made by hand, with no repository and no scanner.
#![allow(clippy::unwrap_used)]

mod artifacts;
mod attempts;
mod canary;
mod change;
mod changed_lines;
mod classes;
mod coverage;
mod disguises;
mod fingerprints;
mod freshness;
mod identity;
mod isolation;
mod ledger;
mod leftovers;
mod locations;
mod markers;
mod model;
mod notebooks;
mod offers;
mod outcome;
mod pairing;
mod probes;
mod reports;
mod required;
mod reuse;
mod scanner;
mod scope;
mod shards;
mod sketch;
mod target;
mod transcripts;
mod verdict;
mod waivers;
mod work;
