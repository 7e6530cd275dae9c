//! Findings as a scanner would file them.

use scanseal_checks::facts::{Filed, Location};
use scanseal_schemas::verdict::Severity;

use super::path;

/// A high finding of rule `R1`. Line 0 stands for no line.
pub(crate) fn at(name: &str, line: u64) -> Filed {
    let place = Location {
        spelling: name.into(),
        candidates: [path(name)].into(),
        namesakes: [].into(),
        line: (line > 0).then_some(line),
        end_line: None,
        snippet: None,
    };
    Filed {
        rule: "R1".into(),
        title: "Tainted input".into(),
        message: "tainted input".into(),
        own_fingerprint: None,
        severity: Severity::High,
        places: vec![place],
        related: Vec::new(),
        suppressed: false,
        self_negating: false,
        withdrawn: None,
    }
}

/// A finding with one thing changed.
pub(crate) trait Vary: Sized {
    fn placed(self, edit: impl FnOnce(&mut Location)) -> Filed;
    fn of_rule(self, rule: &str) -> Filed;
    fn saying(self, message: &str) -> Filed;
    fn rated(self, severity: Severity) -> Filed;
    fn suppressed(self) -> Filed;

    fn through(self, last: u64) -> Filed {
        self.placed(|place| place.end_line = Some(last))
    }
}

impl Vary for Filed {
    fn placed(mut self, edit: impl FnOnce(&mut Location)) -> Filed {
        edit(&mut self.places[0]);
        self
    }

    fn of_rule(self, rule: &str) -> Filed {
        Filed { rule: rule.into(), ..self }
    }

    fn saying(self, message: &str) -> Filed {
        Filed { message: message.into(), ..self }
    }

    fn rated(self, severity: Severity) -> Filed {
        Filed { severity, ..self }
    }

    fn suppressed(self) -> Filed {
        Filed { suppressed: true, ..self }
    }
}
