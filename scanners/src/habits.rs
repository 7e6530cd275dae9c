//! Chooses the definition by which a tool's output is read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use scanseal_schemas::policy::definition::{Definition, builtin, tool_name};

use crate::text::short;

/// The name by which a policy knows a tool: "Semgrep OSS" is `semgrep`.
pub fn canonical_name(tool: &str) -> String {
    let name = tool_name(&short(tool));
    builtin::known_as(&name).map_or(name, str::to_owned)
}

/// The scanner that was asked for, and the built-in ones that its files turn out to name.
pub(crate) struct Habits {
    wanted: Option<Rc<Definition>>,
    /// By name. All unknown tools share the entry with none.
    others: RefCell<HashMap<Option<&'static str>, Rc<Definition>>>,
}

impl Habits {
    pub(crate) fn new(wanted: Option<&Definition>) -> Self {
        Self { wanted: wanted.cloned().map(Rc::new), others: RefCell::default() }
    }

    /// What to call a tool that gives itself this name, and how to read it.
    pub(crate) fn of(&self, tool: &str) -> (String, Rc<Definition>) {
        let spelled = tool_name(&short(tool));
        let is_wanted =
            |wanted: &&Rc<Definition>| wanted.is_called(&spelled) || wanted.is_called(&canonical_name(tool));
        if let Some(wanted) = self.wanted.as_ref().filter(is_wanted) {
            return (wanted.name().into(), wanted.clone());
        }
        let known = builtin::known_as(&spelled);
        let mut others = self.others.borrow_mut();
        let definition = others.entry(known).or_insert_with(|| Definition::named(known.unwrap_or_default()).into());
        (known.map_or(spelled, str::to_owned), definition.clone())
    }
}
