//! Where in the ledger to look for a landing's receipts. Nothing here is trusted until it is authenticated.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use scanseal_ledger::store::Entry;
use scanseal_schemas::{ObjectId, Sha256};

/// A rebase drops merges and emptied commits, so a range can be this much shorter than what was scanned.
const DROPPED_COMMITS: u64 = 20;

pub(super) struct Index<'a> {
    pub(super) by_change_set: Groups<'a, Sha256>,
    pub(super) by_pr: Groups<'a, u64>,
    pub(super) by_head: Groups<'a, ObjectId>,
    commit_counts: BTreeSet<u64>,
}

impl<'a> Index<'a> {
    pub(super) fn of(entries: &'a [Entry]) -> Self {
        Self {
            by_change_set: Groups::of(entries, |entry| Some(entry.change_set)),
            by_pr: Groups::of(entries, |entry| entry.pr),
            by_head: Groups::of(entries, |entry| Some(entry.head)),
            commit_counts: entries.iter().map(|entry| entry.commits).collect(),
        }
    }

    pub(super) fn longest_range(&self) -> usize {
        self.commit_counts.last().map_or(0, |&count| count as usize)
    }

    /// Whether any scanned branch could have been rebased into this many commits.
    pub(super) fn may_have_range(&self, length: usize) -> bool {
        self.commit_counts.range(length as u64..=length as u64 + DROPPED_COMMITS).next().is_some()
    }
}

pub(super) struct Groups<'a, K>(HashMap<K, Vec<&'a Entry>>);

impl<'a, K: Hash + Eq> Groups<'a, K> {
    fn of(entries: &'a [Entry], key: fn(&Entry) -> Option<K>) -> Self {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (key, entry) in entries.iter().filter_map(|entry| Some((key(entry)?, entry))) {
            groups.entry(key).or_default().push(entry);
        }
        Self(groups)
    }

    pub(super) fn get(&self, key: K) -> &[&'a Entry] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }
}
