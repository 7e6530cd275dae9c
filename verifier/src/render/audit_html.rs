//! An audit as one self-contained page.

use scanseal_schemas::audit::Audit;

pub(crate) fn render(audit: &Audit) -> String {
    maud::html! { html { body { pre { (super::audit_text::render(audit)) } } } }.into_string()
}
