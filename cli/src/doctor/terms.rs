//! What runs out with time in a policy: its signers and its waivers.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use scanseal_schemas::PublicKey;
use scanseal_schemas::policy::{Policy, Validity};

use super::report::{Check, Report};

/// A verdict gives the same notice of a waiver's end.
pub(super) const NOTICE_DAYS: i64 = 14;

pub(super) fn check(policy: &Policy, now: Timestamp, report: &mut Report) {
    report.add(judge_signers(policy, now));
    check_waivers(policy, now, report);
}

pub(super) fn soon_after(now: Timestamp) -> Timestamp {
    now + SignedDuration::from_hours(24 * NOTICE_DAYS)
}

/// Why the policy refuses what a key signs at `time`. A limit under any of the key's names holds for all.
pub(super) fn limit_on(key: &PublicKey, policy: &Policy, time: Timestamp) -> Option<String> {
    let mut rules = policy.keys.iter().filter(|rule| rule.public_key == *key);
    rules.find_map(|rule| limit(&rule.name, rule.validity(), time))
}

fn limit(name: &str, validity: Validity, time: Timestamp) -> Option<String> {
    validity.objection(time)?;
    Some(match (validity.not_before, validity.not_after) {
        _ if validity.revoked => format!("`{name}` is revoked"),
        (Some(start), _) if time < start.first() => format!("`{name}` is valid only from {}", day(start.first())),
        (_, end) => format!("`{name}` is valid only until {}", day(end?.last())),
    })
}

/// An expired key beside a valid one is how a rotation ends, and no fault.
fn judge_signers(policy: &Policy, now: Timestamp) -> Check {
    const CHECK: &str = "policy.signers";
    let limits_at = |time| {
        let keys = policy.keys.iter().map(|rule| limit_on(&rule.public_key, policy, time));
        let identities = policy.identities.iter().map(|rule| limit(&rule.workflow, rule.validity(), time));
        Vec::from_iter(keys.chain(identities))
    };
    let all_limited = |time| limits_at(time).into_iter().collect::<Option<Vec<_>>>();
    let rotate = "Make a new key with `scanseal keygen`, add it as a [[key]], and replace the CI secret SCANSEAL_KEY.";
    if policy.keys.is_empty() && policy.identities.is_empty() {
        Check::warning(
            CHECK,
            "The policy trusts no key and no workflow. `check` works without one, but `verify` refuses every receipt.",
            "Run `scanseal keygen --out ~/.scanseal`, and paste scanseal.pub into a [[key]] of the policy.",
        )
    } else if let Some(limits) = all_limited(now) {
        Check::failure(CHECK, "No signer is valid today, so every new receipt is refused.", rotate).about(limits)
    } else if let Some(limits) = all_limited(soon_after(now)) {
        Check::warning(CHECK, format!("In {NOTICE_DAYS} days no signer will be valid."), rotate).about(limits)
    } else {
        let names = policy.keys.iter().map(|rule| &*rule.name);
        let names = names.chain(policy.identities.iter().map(|rule| &*rule.workflow));
        let valid =
            Vec::from_iter(names.zip(limits_at(now)).filter(|(_, limit)| limit.is_none()).map(|(name, _)| name));
        Check::ok(CHECK, format!("Trusted today: {}.", valid.join(", ")))
    }
}

fn check_waivers(policy: &Policy, now: Timestamp, report: &mut Report) {
    const CHECK: &str = "policy.waivers";
    // A waiver that a later one renews has not run out.
    let mut ends = BTreeMap::new();
    for waiver in policy.all_waivers() {
        let end = ends.entry(waiver.subject()).or_insert(Timestamp::MIN);
        *end = waiver.expires.last().max(*end);
    }
    let ending = |from: Timestamp, to: Timestamp| {
        let within = ends.iter().filter(|(_, end)| (from..to).contains(*end));
        Vec::from_iter(within.map(|(subject, &end)| format!("{subject}, until {}", day(end))))
    };
    let expired = ending(Timestamp::MIN, now);
    let expiring = ending(now, soon_after(now));
    if !ends.is_empty() && expired.is_empty() && expiring.is_empty() {
        report.add(Check::ok(CHECK, format!("No waiver expires in the next {NOTICE_DAYS} days.")));
    }
    if !expired.is_empty() {
        let hint = "Remove each from the policy if its finding is fixed, or else renew it with `scanseal waive`.";
        report.add(Check::warning(CHECK, "These waivers have expired, and cover nothing.", hint).about(expired));
    }
    if !expiring.is_empty() {
        let message = format!("These waivers expire within {NOTICE_DAYS} days.");
        report.add(Check::warning(CHECK, message, "Fix the findings, or renew with `scanseal waive`.").about(expiring));
    }
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
