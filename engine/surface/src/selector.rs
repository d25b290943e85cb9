//! Matching selectors against a tree.

use std::sync::Arc;

use glassledger_schemas::limits::NAME_UNITS;
use glassledger_schemas::{Code, Error, Selector};

use crate::text::squeeze;
use crate::tree::Node;

/// Candidates named in one error.
const LISTED: usize = 5;

/// Refuses a selector that names nothing, or passes a limit.
pub fn validate(selector: &Selector) -> Result<(), Error> {
    let Selector { role, title, identifier, reference, css, .. } = selector;
    let parts = [("role", role), ("title", title), ("identifier", identifier), ("ref", reference), ("css", css)];
    if parts.iter().all(|(_, part)| part.as_deref().is_none_or(str::is_empty)) {
        return Err(Error::new(Code::BadParams, "the selector names nothing")
            .with_remedy("Give at least one of role, title, identifier, ref and css."));
    }
    for (name, part) in parts {
        let units = part.as_ref().map(|text| text.encode_utf16().count());
        if units.is_some_and(|units| units > NAME_UNITS || (units == 0 && name != "identifier")) {
            return Err(Error::new(Code::BadParams, format!("selector.{name} must have 1 to {NAME_UNITS} characters")));
        }
    }
    selector.within.as_deref().map_or(Ok(()), validate)
}

/// ARIA's roles, and the tree's own.
const ROLES: &str = "alert alertdialog application article audio banner blockquote button canvas caption cell checkbox \
    code columnheader combobox comment complementary contentinfo definition deletion dialog directory document emphasis \
    feed figure form generic grid gridcell group heading iframe img insertion link list listbox listitem log main mark \
    marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar \
    radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong \
    subscript suggestion superscript switch tab table tablist tabpanel term text textbox time timer toolbar tooltip tree \
    treegrid treeitem video window";

/// Refuses a role that no element would ever have, whose absence says nothing.
pub fn validate_role(selector: &Selector) -> Result<(), Error> {
    let Some(role) = selector.role.as_deref().map(canonical_role) else { return Ok(()) };
    if ROLES.split(' ').any(|known| known == role) || role.starts_with("doc") || role.starts_with("graphics") {
        return Ok(());
    }
    let nearest = ROLES.split(' ').min_by_key(|known| strsim::levenshtein(known, &role)).unwrap_or_default();
    Err(Error::new(Code::BadParams, format!("selector.role is \"{role}\", which is no role, so it is always absent"))
        .with_remedy(format!("The nearest is \"{nearest}\". For a role of the app's own, use `css`.")))
}

/// The ARIA name for a role as ARIA, macOS or AT-SPI spells it.
pub fn canonical_role(role: &str) -> String {
    let plain: String = role.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let plain = plain.strip_prefix("ax").unwrap_or(&plain);
    match plain {
        "pushbutton" | "togglebutton" | "menubutton" | "disclosuretriangle" => "button",
        "textfield" | "textarea" | "securetextfield" | "entry" | "passwordtext" => "textbox",
        "searchfield" => "searchbox",
        "radiobutton" => "radio",
        "popupbutton" => "combobox",
        "statictext" | "static" | "label" => "text",
        "incrementor" | "stepper" => "spinbutton",
        "progressindicator" => "progressbar",
        "image" => "img",
        "webarea" | "documentweb" => "document",
        "pagetab" => "tab",
        "tabgroup" | "pagetablist" => "tablist",
        "tablecell" => "cell",
        "tablerow" => "row",
        "menubaritem" => "menuitem",
        "outline" => "tree",
        "sheet" => "dialog",
        "toggle" => "switch",
        other => other,
    }
    .to_owned()
}

/// The candidates that have the selector's role, title, identifier and ref. The caller applies `css` and `within`.
pub fn filter<'a>(candidates: impl Iterator<Item = &'a Arc<Node>>, selector: &Selector) -> Vec<Arc<Node>> {
    let role = selector.role.as_deref().map(canonical_role);
    let title = selector.title.as_deref().map(squeeze);
    let identifier = selector.identifier.as_deref().filter(|identifier| !identifier.is_empty());
    let matches = candidates.filter(|node| {
        selector.reference.as_ref().is_none_or(|reference| *reference == node.reference)
            && role.as_deref().is_none_or(|role| has_role(node, role))
            && title.as_deref().is_none_or(|title| node.label() == Some(title))
            && identifier.is_none_or(|identifier| has_identifier(node, identifier))
    });
    match selector.nth {
        Some(nth) => matches.skip(nth as usize).take(1).cloned().collect(),
        None => matches.cloned().collect(),
    }
}

/// Whether `node` answers to a canonical role. A paragraph or status that holds only text also answers to `text`.
pub(crate) fn has_role(node: &Node, role: &str) -> bool {
    node.facts.role.bytes().filter(|byte| *byte != b'-').eq(role.bytes())
        || (role == "text" && node.facts.title.is_none() && node.label().is_some())
}

fn has_identifier(node: &Node, identifier: &str) -> bool {
    node.facts.identifier.as_deref() == Some(identifier) || node.facts.test_id.as_deref() == Some(identifier)
}

/// The one element among `matches`, or `None` if there is none.
pub fn single(mut matches: Vec<Arc<Node>>, selector: &Selector) -> Result<Option<Arc<Node>>, Error> {
    // A control and the text that labels it share a title, and the caller means the control.
    let controls = matches.iter().filter(|node| node.facts.role != "text").count();
    if selector.role.is_none() && selector.css.is_none() && controls == 1 && matches.len() == 2 {
        let labelled = |node: &Arc<Node>| node.has_input_value() || node.facts.checked.is_some();
        if matches.iter().any(labelled) {
            matches.retain(labelled);
        }
    }
    if matches.len() > 1 {
        let message = format!("{} elements match {selector}: {}", matches.len(), list(&matches));
        return Err(Error::new(Code::Ambiguous, message));
    }
    Ok(matches.pop())
}

/// Says that nothing matches, and what in `scope` comes nearest.
pub fn no_match(scope: &Node, selector: &Selector) -> String {
    let role = selector.role.as_deref().map(canonical_role);
    let likeness = |wanted: &Option<String>, found: Option<&str>| match (wanted, found) {
        (Some(wanted), Some(found)) if found.len() <= 4 * NAME_UNITS => {
            let (wanted, found) = (wanted.to_lowercase(), found.to_lowercase());
            let contained = !found.is_empty() && (found.contains(&wanted) || wanted.contains(&found));
            strsim::sorensen_dice(&wanted, &found) + if contained { 0.5 } else { 0.0 }
        }
        _ => 0.0,
    };
    let score = |node: &Node| {
        likeness(&selector.title, node.label())
            + likeness(&selector.identifier, node.facts.identifier.as_deref())
            + if role.as_ref().is_some_and(|role| *role == node.facts.role) { 0.5 } else { 0.0 }
    };
    let mut near: Vec<_> =
        scope.descendants().map(|node| (score(node), node)).filter(|(score, _)| *score >= 0.5).collect();
    near.sort_by(|one, other| other.0.total_cmp(&one.0));
    let near: Vec<_> = near.into_iter().take(LISTED).map(|(_, node)| node.clone()).collect();
    if near.is_empty() {
        return format!("no visible element matches {selector}");
    }
    format!("no visible element matches {selector}; nearest: {}", list(&near))
}

fn list(nodes: &[Arc<Node>]) -> String {
    let mut names: Vec<_> = nodes.iter().take(LISTED).map(|node| node.describe()).collect();
    if nodes.len() > LISTED {
        names.push(format!("and {} more", nodes.len() - LISTED));
    }
    names.join(", ")
}
