//! What a scanner's notifications mean for the scan.

use crate::Place;

/// Words with which a warning admits that a file was not analysed in full.
const GAVE_UP: [&str; 9] =
    ["pars", "syntax", "skip", "timeout", "timed out", "too large", "could not", "unable to", "failed to"];
/// Words that take back a "successfully" in the same notice.
const RESERVATIONS: [&str; 14] = [
    "not",
    "cannot",
    "never",
    "no",
    "none",
    "nothing",
    "only",
    "but",
    "except",
    "error",
    "errors",
    "partly",
    "partially",
    "unsuccessfully",
];

/// A SARIF notification.
pub(crate) struct Notice<'a> {
    pub(crate) id: &'a str,
    pub(crate) text: &'a [u8],
    pub(crate) is_error: bool,
    pub(crate) is_about_configuration: bool,
    pub(crate) places: Vec<Place>,
}

pub(crate) enum Meaning {
    Scanned(Vec<Place>),
    Unparsed(Vec<Place>),
    /// The scan as a whole cannot be trusted to have finished.
    Failure,
    Nothing,
}

impl Notice<'_> {
    /// An error about one file costs that file its coverage. Any other error, or one in the rules, fails the scan.
    pub(super) fn plain_meaning(notice: Notice) -> Meaning {
        let is_file = |place: &Place| !place.spelling.ends_with(b"/") && !place.spelling.ends_with(b".");
        let is_about_files = notice.places.iter().any(is_file) && !notice.is_about_configuration;
        if is_about_files && (notice.is_error || notice.admits_giving_up()) {
            Meaning::Unparsed(notice.places)
        } else if notice.is_error {
            Meaning::Failure
        } else {
            Meaning::Nothing
        }
    }

    /// The file's own name is left out, since `parser.py` admits nothing.
    fn admits_giving_up(&self) -> bool {
        let said = format!("{} {}", self.id.replace(['/', '.'], " "), String::from_utf8_lossy(self.text));
        let is_name = |word: &&str| word.trim_end_matches('.').contains(['/', '.']);
        let said = said.split_whitespace().filter(|word| !is_name(word)).collect::<Vec<_>>().join(" ").to_lowercase();
        if !said.contains("successfully") {
            return GAVE_UP.iter().any(|word| said.contains(word));
        }
        // "Parsed successfully" is good news only if nothing else in the notice qualifies it.
        let said = said.replace("no errors", "").replace("without errors", "").replace("n't", " not");
        said.split(|character: char| !character.is_alphabetic()).any(|word| RESERVATIONS.contains(&word))
            || GAVE_UP.iter().any(|word| *word != "pars" && said.contains(word))
    }
}
