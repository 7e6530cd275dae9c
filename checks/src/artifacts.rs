//! The files beside a receipt are the ones that it binds, and no others.

use scanseal_schemas::RepoPath;
use scanseal_schemas::verdict::{Code, Reason};

use crate::facts::ArtifactFault;

const HINT: &str = "Download the evidence again, or scan again. Nothing in the folder may be added, edited or removed.";

pub(crate) fn objection(fault: &ArtifactFault) -> Reason {
    let reason = |message: String| Reason::new(Code::MismatchArtifact, message, HINT);
    match fault {
        ArtifactFault::Altered { name, signed, found } => {
            reason(format!("{name} is not the file that was signed.")).comparing(signed.tagged(), found.tagged())
        }
        ArtifactFault::Unreadable { name, why } => reason(format!("{name} cannot be read: {why}.")),
        // Whoever reads the folder next would take such a file for a signed one.
        ArtifactFault::Unbound(names) => {
            reason("The evidence folder holds files that the receipt does not bind.".into())
                .about(names.iter().map(|name| RepoPath::new(name.as_str())))
        }
    }
}

impl From<ArtifactFault> for Reason {
    fn from(fault: ArtifactFault) -> Self {
        objection(&fault)
    }
}
