//! Strix: an agent that reads any language. Its run folder has a module of its own.

use super::{PLAIN, Profile};
use crate::place::Form;

pub(super) static PROFILE: Profile = Profile {
    name: crate::strix::NAME,
    aliases: &["strix-agent"],
    agentic: true,
    command: &["strix", "-n", "-t", "{scope}", "--scan-mode", "quick", "--instruction", "{instruction}"],
    install: "pipx install strix-agent",
    findings_exit_codes: &[2],
    form: Form::Path,
    ..PLAIN
};
