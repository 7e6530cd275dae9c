//! Checks the quotes in an agent's answer against the code in git.

use std::collections::BTreeMap;

use anyhow::Result;
use scanseal_checks::facts::{AnswerFacts, Filed, Quoted};
use scanseal_ledger::scope::ChangedLines;
use scanseal_scanners::Locator;
use scanseal_scanners::agent::{Quotable, Review};
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Role};

use super::findings::{Reading, text_if_present};

/// The tree that a finding is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Head,
    MergeBase,
}

impl Reading<'_> {
    /// What the answer shows about each file that needs coverage.
    pub(super) fn answer_facts(&self, review: &Review, locator: &Locator) -> Result<AnswerFacts> {
        let mut claims = BTreeMap::<_, Vec<_>>::new();
        for place in &review.files {
            if let Some(path) = locator.certain(place) {
                claims.entry(path).or_default().push(place.quote());
            }
        }
        let mut quoted = BTreeMap::new();
        for (path, quotes) in claims {
            let Some(code) = self.quotable(path, Side::Head, ChangedLines::numbers_touched)? else { continue };
            let is_true = !code.has_quotable_change() || quotes.iter().any(|quote| code.shows_change(quote));
            quoted.insert(path.clone(), if is_true { Quoted::Truly } else { Quoted::Falsely });
        }
        // A blank file has no line to quote, so a model that follows the instruction may leave it out.
        let asked = self.manifest.admitted().filter(|entry| self.observed.answers_for(&entry.path));
        for entry in asked.filter(|entry| self.scanner.rule.answers_for(entry)) {
            if !quoted.contains_key(&entry.path)
                && text_if_present(self.case.git.text(entry))?
                    .is_some_and(|text| Quotable::new(&text, Vec::new()).is_blank())
            {
                quoted.insert(entry.path.clone(), Quoted::Truly);
            }
        }
        Ok(AnswerFacts { conclusion: review.conclusion, quoted })
    }

    /// Moves each finding of an answer to the line that has its quote. One with a false quote is then in no file.
    pub(super) fn place_by_quotes(&self, filed: &mut [Filed], side: Side) -> Result<()> {
        if !self.scanner.answers() {
            return Ok(());
        }
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for place in filed.iter_mut().flat_map(|one| &mut one.places) {
            // The instruction spells each path, so only the likeliest reading is meant.
            let path = std::mem::take(&mut place.candidates).first().cloned();
            place.namesakes = Box::default();
            if let Some(path) = path {
                by_file.entry(path).or_default().push(place);
            }
        }
        for (path, places) in by_file {
            let Some(code) = self.quotable_for_findings(&path, side)? else { continue };
            for place in places {
                let quote = place.snippet.take().unwrap_or_default();
                if let Some(line) = code.line_of(&String::from_utf8_lossy(&quote), place.line) {
                    place.line = Some(line);
                    place.candidates = [path.clone()].into();
                }
            }
        }
        Ok(())
    }

    /// This clone may lack the base of an earlier scan. Its findings must still be placed, or they would be lost.
    fn quotable_for_findings(&self, path: &RepoPath, side: Side) -> Result<Option<Quotable>> {
        let compared = self.quotable(path, side, ChangedLines::numbers_that_block)?;
        let admitted = self.manifest.entry(path).filter(|entry| entry.role == Role::Admitted && side == Side::Head);
        let Some(entry) = admitted.filter(|_| compared.is_none()) else { return Ok(compared) };
        Ok(text_if_present(self.case.git.text(entry))?.map(|text| Quotable::new(&text, Vec::new())))
    }

    /// `numbers` says which lines count as changed.
    fn quotable(
        &self,
        path: &RepoPath,
        side: Side,
        numbers: fn(&ChangedLines) -> Vec<usize>,
    ) -> Result<Option<Quotable>> {
        let whole = |content: &[u8]| Quotable::new(content, Vec::new());
        let git = self.case.git;
        Ok(match self.manifest.given_entry(path) {
            Some(entry) if side == Side::MergeBase => text_if_present(git.old_text(entry))?.map(|text| whole(&text)),
            Some(entry @ Entry { role: Role::Admitted | Role::Context, .. }) => {
                let changed = text_if_present(git.changed_lines(entry))?;
                changed.map(|changed| Quotable::new(changed.content(), numbers(&changed)))
            }
            Some(_) => None,
            None => {
                let canary = self.scanner.rule.canary.as_ref().filter(|_| self.observed.canary_path() == Some(path));
                canary.map(|canary| whole(canary.content.as_bytes()))
            }
        })
    }
}
