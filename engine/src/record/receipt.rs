//! Receipts for operations, alone or at the end of a report.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glassledger_ledger::{self as ledger, Claim, Receipt, SignedHead, Snapshot};
use glassledger_schemas::command::{self, ReportFormat};
use glassledger_schemas::{Code, Error};

use super::evidence::{Operation, Stored};
use super::labels::Labels;
use super::report;

const BEGIN: &str = "-----BEGIN GLASSLEDGER RECEIPT-----";
const END: &str = "-----END GLASSLEDGER RECEIPT-----";
/// Gives lines of 76 characters.
const BYTES_PER_LINE: usize = 57;

/// Proves the events `steps` of the operation that `request` names, and its heads. Only the ledger's own failures
/// are left for the caller to word.
pub(super) fn prove(
    log: &Snapshot,
    steps: Vec<u64>,
    request: &command::Ledger,
) -> Result<Result<Receipt, Error>, ledger::Error> {
    let claim = match claim(steps, request) {
        Ok(claim) => claim,
        Err(error) => return Ok(Err(error)),
    };
    match log.prove(&claim) {
        Err(ledger::Error::Invalid(reason)) => Ok(Err(Error::new(Code::BadParams, reason).with_remedy(
            "Give heads of this ledger, the earlier one as `since`. If they are, the ledger was rewritten: run `glassledger log verify --since` with each.",
        ))),
        other => other.map(Ok),
    }
}

fn claim(steps: Vec<u64>, request: &command::Ledger) -> Result<Claim, Error> {
    match (&request.operation_id, &request.since) {
        (Some(id), _) if steps.is_empty() => {
            return Err(Error::new(Code::NoEvidence, format!("the ledger holds no event of operation {id}")));
        }
        (None, None) => {
            return Err(Error::new(Code::BadParams, "there is nothing to prove")
                .with_remedy("Give an operation's id, an earlier head as `since`, or both."));
        }
        _ => {}
    }
    let head = |name, note: &Option<String>| {
        let parsed = note.as_deref().map(str::parse::<SignedHead>).transpose();
        parsed.map_err(|error| Error::new(Code::BadParams, format!("`{name}` is {error}")))
    };
    let claim = head("since", &request.since)?.into_iter().fold(Claim::events(steps), Claim::since);
    Ok(head("until", &request.until)?.into_iter().fold(claim, Claim::until))
}

/// The receipt as lines that mean nothing in Markdown or HTML.
pub(super) fn armour(receipt: &Receipt) -> String {
    let json = receipt.to_string();
    let lines = json.as_bytes().chunks(BYTES_PER_LINE).map(|bytes| STANDARD.encode(bytes) + "\n");
    format!("{BEGIN}\n{}{END}", lines.collect::<String>())
}

/// An exported report, split into its receipt and the text that the receipt must vouch for.
#[derive(Debug)]
pub struct CarriedReceipt {
    receipt: Receipt,
    /// The report without the receipt's lines.
    prose: String,
}

impl CarriedReceipt {
    /// `None` if `text` carries no receipt, and an error if the one that it carries is malformed.
    pub fn find(text: &str) -> Option<Result<Self, String>> {
        // The page's own words come before the receipt, and could spell the mark.
        let (before, rest) = text.rsplit_once(BEGIN)?;
        let parse = || {
            let (encoded, after) = rest.split_once(END).ok_or("the report's receipt is cut short")?;
            let json = STANDARD.decode(encoded.split_ascii_whitespace().collect::<String>()).ok();
            let json = json.and_then(|json| String::from_utf8(json).ok()).ok_or("the report's receipt is garbled")?;
            let receipt = json.parse().map_err(|error: ledger::Error| error.to_string())?;
            Ok(Self { receipt, prose: format!("{before}{BEGIN}{END}{after}") })
        };
        Some(parse())
    }

    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// Renders the report again from the receipt's events, and says where the given one departs from that.
    pub fn departure(&self) -> Option<String> {
        let id = self.receipt.events().find_map(|event| Labels::of(event)?.operation());
        let steps = || self.receipt.events().map(|event| Ok(Stored::from(event)));
        let Some(Ok(Some(operation))) = id.map(|id| Operation::assemble(&id, steps())) else {
            return Some("the report's receipt holds no finished operation".to_owned());
        };
        let given = significant(&self.prose);
        let format = match given.first().map_or("", |(_, line)| line) {
            opening if opening.starts_with("<!") => ReportFormat::Page,
            opening if opening.starts_with('<') => ReportFormat::Html,
            _ => ReportFormat::Markdown,
        };
        let rendered = report::one(&operation, format, Some(format!("{BEGIN}{END}"))).unwrap_or_default();
        let wanted = significant(&rendered);
        match given.iter().zip(&wanted).find(|((_, given), (_, wanted))| given != wanted) {
            Some(((number, _), (_, wanted))) => {
                Some(format!("line {number} of the report is not what its receipt proves: {wanted}"))
            }
            None if given.len() != wanted.len() => {
                Some("the report has other lines than its receipt proves".to_owned())
            }
            None => None,
        }
    }
}

/// The numbered lines of a text, without what an editor may add.
fn significant(text: &str) -> Vec<(usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty()).collect()
}
