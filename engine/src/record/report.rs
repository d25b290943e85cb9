//! Evidence packs as reports for people, in GlassPane's layout. Packs quote the page, so every value is escaped.
//!
//! A report that carries a receipt is verified by rendering it again, so what a stored event renders to must not change.

use askama::Template;
use glassledger_schemas::command::ReportFormat;
use glassledger_schemas::pack::{Assertion, Bounds, Pack, Signals};
use glassledger_schemas::{Code, Error};

use super::evidence::Operation;

/// Handlers, and state entries, named in one report.
const LISTED: usize = 8;

/// A report before it is given a format. All of it is plain text.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<div class="gp-evidence" id="{{ id }}">
<h1>{{ self::printable(heading) }}</h1>
<dl class="gp-summary">
{%- for (name, value) in identity.iter().chain(measurements.iter()) %}
<dt>{{ name }}</dt><dd>{{ self::printable(value) }}</dd>
{%- endfor %}
</dl>
{%- for (name, text) in sections %}
<section class="gp-section"><h2>{{ name }}</h2><p>{{ self::printable(text) }}</p></section>
{%- endfor %}
{%- if let Some(receipt) = receipt %}
<details class="gp-receipt"><summary>Receipt: <code>glassledger log verify FILE</code> checks this report offline</summary><pre>
{{ receipt }}
</pre></details>
{%- endif %}
</div>
"#
)]
struct Sheet {
    id: String,
    heading: String,
    identity: Vec<(&'static str, String)>,
    measurements: Vec<(&'static str, String)>,
    sections: Vec<(&'static str, String)>,
    /// Armoured.
    receipt: Option<String>,
}

/// A whole HTML file around one report or several.
#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    /// The outcome and its reason.
    verdict: Option<(String, String)>,
    changes: Vec<String>,
    /// HTML.
    body: String,
}

pub(super) fn one(operation: &Operation, format: ReportFormat, receipt: Option<String>) -> Result<String, Error> {
    let sheet = Sheet { receipt, ..Sheet::of(operation) };
    match format {
        ReportFormat::Markdown => Ok(sheet.markdown()),
        ReportFormat::Html => rendered(&sheet),
        ReportFormat::Page => {
            let (pack, changes) = (&operation.pack, operation.changes.iter().map(ToString::to_string).collect());
            let compared = pack.assertion.as_ref().map(|made| {
                format!("{} of {}: expected {}, actual {}", made.property, made.selector, made.expected, made.actual)
            });
            let acted = pack.signals.act.as_ref().zip(pack.diagnosis.as_ref());
            let reason = compared
                .or(acted.map(|(act, found)| format!("{} {}: {}", act.action, act.selector, found.report.anomaly)));
            let verdict = Some((pack.outcome().to_string(), reason.unwrap_or_default()));
            rendered(&Page { title: &sheet.id, verdict, changes, body: rendered(&sheet)? })
        }
    }
}

fn rendered(template: &impl Template) -> Result<String, Error> {
    let html = template.render().map(|html| html + "\n");
    html.map_err(|error| Error::new(Code::Internal, format!("the report could not be rendered: {error}")))
}

pub(super) fn recent(operations: &[Operation], format: ReportFormat) -> Result<String, Error> {
    if format == ReportFormat::Page {
        let body = recent(operations, ReportFormat::Html)?;
        return rendered(&Page { title: "Recent reports", verdict: None, changes: Vec::new(), body });
    }
    let reports = operations.iter().map(|operation| one(operation, format, None)).collect::<Result<Vec<_>, _>>()?;
    let title = format!("GlassPane recent reports ({})", reports.len());
    Ok(match format {
        ReportFormat::Markdown => format!("# {title}\n\n{}", reports.join("\n---\n\n")),
        _ => format!("<h1>{title}</h1>\n{}", reports.join("<hr>\n")),
    })
}

impl Sheet {
    fn of(Operation { pack, place, .. }: &Operation) -> Self {
        let measure = (pack.diagnosis.as_ref().map(|diagnosis| diagnosis.class.to_string()))
            .or(pack.assertion.as_ref().map(|assertion| assertion.property.to_string()))
            .or(pack.signals.act.as_ref().map(|act| act.action.to_string()));
        let texts = match pack.diagnosis.as_ref().map(|diagnosis| &diagnosis.report) {
            Some(report) => [&report.path, &report.anomaly, &report.evidence, &report.next].map(String::clone),
            None => std::array::from_fn(|_| "No diagnosis was recorded; gp_diagnose gives one.".to_owned()),
        };
        Self {
            id: pack.operation_id.clone(),
            heading: format!("{} · {} · {}", pack.operation_id, measure.unwrap_or_default(), breaker_label(pack)),
            identity: vec![
                ("operationId", pack.operation_id.clone()),
                ("createdAt", pack.created_at.clone()),
                ("schemaVersion", pack.schema_version.clone()),
                ("outcome", pack.outcome().to_string()),
                ("ledger", format!("seq {}, id {}", place.seq, place.id)),
            ],
            measurements: measurements(pack),
            sections: ["PATH", "ANOMALY", "EVIDENCE", "NEXT"].into_iter().zip(texts).collect(),
            receipt: None,
        }
    }

    fn markdown(&self) -> String {
        let identity = self.identity.iter().map(|(name, value)| format!("**{name}**: {}\n\n", escape(value)));
        let measurements = self.measurements.iter().map(|(name, value)| format!("* {name}: {}\n", escape(value)));
        let sections = self.sections.iter().map(|(name, text)| format!("\n## {name}\n\n{}\n", paragraph(text)));
        let heading = format!("# {}\n\n", escape(&self.heading));
        let receipt = self.receipt.iter().map(|receipt| {
            format!(
                "\n**Receipt**: `glassledger log verify FILE` checks this report offline.\n\n```text\n{receipt}\n```\n"
            )
        });
        std::iter::once(heading).chain(identity).chain(measurements).chain(sections).chain(receipt).collect()
    }
}

fn breaker_label(pack: &Pack) -> &'static str {
    match pack.circuit_breaker.level {
        0 => "normal",
        1 => "degraded",
        2 => "act_failed_channel_alive",
        _ => "channel_fault",
    }
}

fn measurements(pack: &Pack) -> Vec<(&'static str, String)> {
    let (attribution, breaker) = (pack.attribution, &pack.circuit_breaker);
    let reason = breaker.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let mut rows = vec![
        ("attribution", format!("{} contaminated={}", attribution.level, attribution.contaminated)),
        ("circuitBreaker", format!("{} {}{reason}", breaker.level, breaker_label(pack))),
    ];
    if let Some(Assertion { selector, property, expected, actual, passed, .. }) = &pack.assertion {
        rows.push(("assert", format!("{property} of {selector} expected={expected} actual={actual} passed={passed}")));
    }
    rows.extend(signals(&pack.signals).map(|(name, text)| (name, text.unwrap_or_else(|| "not measured".to_owned()))));
    rows
}

fn signals(signals: &Signals) -> [(&'static str, Option<String>); 7] {
    let act = signals.act.as_ref().map(|act| {
        format!("{} {} {}", act.action, act.selector, if act.act_confirmed { "confirmed" } else { "rejected" })
    });
    let tree = signals
        .ax_event
        .as_ref()
        .map(|tree| format!("changed={} nodes={} latencyMs={}", tree.ax_changed, tree.node_count, tree.latency_ms));
    let probe = signals.handler_probe.as_ref().map(|probe| {
        let (version, handlers) = (&probe.probe_version, list(probe.handlers.iter().map(ToString::to_string)));
        format!("probeVersion={version} hitCount={} late={} handlers={handlers}", probe.hit_count, probe.late_count)
    });
    let state = signals.state_diff.as_ref().map(|state| {
        let entries = state.entries.iter().map(|entry| format!("{}: {} -> {}", entry.key, entry.before, entry.after));
        format!("source={} changed={} entries={}", state.source, state.changed, list(entries))
    });
    let pixels = signals.pixel_diff.map(|pixels| {
        let bounds = pixels.bounds.map(|Bounds { x, y, width, height }| format!("{x},{y} {width}x{height}"));
        let (ratio, bounds) = (ratio(pixels.changed_pixel_ratio), bounds.unwrap_or_else(|| "none".to_owned()));
        format!("changedRatio={ratio} windowId={} bounds={bounds}", pixels.window_id)
    });
    let ping = signals.responsiveness.map(|ping| format!("responsive={} pingMs={}", ping.responsive, ping.ping_ms));
    let crash = signals
        .crash
        .map(|crash| format!("aliveBefore={} aliveAfter={}", crash.process_alive_before, crash.process_alive_after));
    [
        ("act", act),
        ("axEvent", tree),
        ("handlerProbe", probe),
        ("stateDiff", state),
        ("pixelDiff", pixels),
        ("responsiveness", ping),
        ("crash", crash),
    ]
}

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let shown = items.take(LISTED).collect::<Vec<_>>().join(", ");
    match count {
        0 => "none".to_owned(),
        1..=LISTED => shown,
        _ => format!("{shown} and {} more", count - LISTED),
    }
}

/// A number from 0 to 1 as C's `%g` prints it: six significant digits, with an exponent below 0.0001.
fn ratio(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent @ ..-4)) => format!("{}e-{:02}", trim(digits), -exponent),
        Some((_, exponent @ ..=0)) => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        _ => value.to_string(),
    }
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that could start a line or reorder the text.
fn printable(text: &str) -> String {
    text.chars().map(|it| if is_unprintable(it) { it.escape_default().to_string() } else { it.into() }).collect()
}

/// Keeps `text` on one line, and from becoming emphasis, code, a link, an image or HTML.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let special = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '~' | '|' | '$' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            // Renderers link bare addresses.
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        if is_unprintable(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.extend(special.then_some('\\').into_iter().chain([character]));
        }
    }
    escaped
}

/// As [`escape`], for text at the start of a line, where it could also open a heading, a quote or a list.
fn paragraph(text: &str) -> String {
    let mut escaped = escape(text.trim());
    let marker = escaped.len() - escaped.trim_start_matches(|character: char| character.is_ascii_digit()).len();
    let markers: &[char] = if marker == 0 { &['#', '>', '-', '+', '='] } else { &['.', ')'] };
    if escaped[marker..].starts_with(markers) {
        escaped.insert(marker, '\\');
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::{paragraph, ratio};

    #[test]
    fn ratios_have_six_significant_digits() {
        let printed = [0.0, 1.0, 0.5, 0.000_123_456_78, 0.000_012_5, 0.999_999_9].map(ratio);
        assert_eq!(printed, ["0", "1", "0.5", "0.000123457", "1.25e-05", "1"]);
    }

    #[test]
    fn page_text_opens_no_markdown() {
        for (text, escaped) in [
            ("NO_ANOMALY -> #save", "NO_ANOMALY -> #save"),
            ("    # _pass_\n## NEXT", r"\# \_pass\_\n## NEXT"),
            ("12. ![a](http://b) <i>", r"12\. !\[a\](http\://b) \<i>"),
            ("\u{1b}[2J", r"\u{1b}\[2J"),
        ] {
            assert_eq!(paragraph(text), escaped);
        }
    }
}
