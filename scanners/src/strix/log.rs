//! The lines of `strix.log`.

/// The logger and the message of a line of `strix.log`: `DATE TIME LEVEL run agent logger: message`.
pub(crate) fn log_entry(line: &str) -> Option<(&str, &str)> {
    let (fields, message) = line.split_once(": ")?;
    let fields: Vec<&str> = fields.split_whitespace().take(7).collect();
    let [date, _, _, _, _, logger] = fields[..] else { return None };
    date.parse::<jiff::civil::Date>().is_ok().then_some((logger, message))
}
