//! Lines of terminal text.

use std::fmt::{self, Display, Write as _};

use anstyle::{AnsiColor, Style};
use scanseal_schemas::inert;

/// Longer lists are in the JSON.
const LONGEST_LIST: usize = 20;

/// Text for a terminal. All that is added is made inert, so its only escape sequences are its own colours, which
/// are dropped when the output is not a terminal.
#[derive(Default)]
pub struct Page(String);

impl Page {
    /// For what is fine.
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    /// For what is not.
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
    /// For what is neither.
    pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
    /// For headings.
    pub const STRONG: Style = Style::new().bold();

    /// A line that starts with a word in colour.
    pub fn lead(&mut self, style: Style, word: impl Display, rest: impl Display) {
        let line = format!("{style}{}{style:#}  {}", inert(&word.to_string()), inert(&rest.to_string()));
        let _ = writeln!(self.0, "{}", line.trim_end());
    }

    /// A blank line, then a title.
    pub fn heading(&mut self, title: impl Display) {
        self.gap();
        self.lead(Self::STRONG, title, "");
    }

    /// An indented value behind its label.
    pub fn field(&mut self, label: &str, value: impl Display) {
        let style = Style::new().dimmed();
        let _ = writeln!(self.0, "  {style}{:<10}{style:#} {}", inert(label), inert(&value.to_string()));
    }

    /// The first of many values, one to a line, behind one label.
    pub fn list<T: Display>(&mut self, label: &str, values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) {
        let mut label = label;
        self.some(values, |page, value| page.field(std::mem::take(&mut label), value));
    }

    /// Adds the first of many things, and says how many more there are.
    pub fn some<T>(
        &mut self,
        things: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut add: impl FnMut(&mut Self, T),
    ) {
        let mut things = things.into_iter();
        things.by_ref().take(LONGEST_LIST).for_each(|thing| add(self, thing));
        if things.len() > 0 {
            self.field("", format_args!("and {} more; --format json lists them all", things.len()));
        }
    }

    /// A plain line.
    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.0, "{}", inert(text.to_string().trim_end()));
    }

    /// A blank line.
    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    /// Rows in aligned columns.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let width =
            |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
        let widths: Vec<_> = (0..).map_while(width).collect();
        for row in rows {
            let cells: Vec<_> =
                row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:<0$}", width.min(80))).collect();
            self.line(cells.join("  "));
        }
    }
}

impl Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
