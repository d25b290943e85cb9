//! What an element's attributes say of its name, its value and its states.

use glassledger_schemas::reply::Facts;

use super::link::Miss;
use super::roles;
use super::sheet::Sheet;
use crate::system::Value;

/// An element's role and subrole, and the role that ARIA has for them.
pub(super) struct Kind<'a> {
    pub(super) role: &'a str,
    pub(super) subrole: &'a str,
    pub(super) aria: &'a str,
}

pub(super) fn read(sheet: &Sheet, kind: &Kind) -> Result<Facts, Miss> {
    let identifier =
        sheet.text("AXIdentifier").and_then(|own| own.map_or_else(|| sheet.text("AXDOMIdentifier"), |it| Ok(Some(it))));
    let mut facts = Facts {
        role: kind.aria.into(),
        title: if kind.aria == "text" { None } else { sheet.naming(title(sheet, kind))? },
        identifier: sheet.naming(identifier)?,
        disabled: roles::takes_input(kind.aria) && sheet.flag("AXEnabled")? == Some(false),
        focused: !matches!(kind.role, "AXApplication" | "AXWindow") && sheet.is("AXFocused")?,
        busy: kind.role == "AXBusyIndicator" || sheet.is("AXElementBusy")?,
        ..Facts::default()
    };
    match kind.aria {
        "generic" if facts.title.is_some() => facts.role = "group".into(),
        "text" => facts.value = first(sheet, &["AXValue", "AXTitle", "AXDescription"])?.or(Some(String::new())),
        "textbox" | "searchbox" => {
            facts.protected = [kind.role, kind.subrole].contains(&"AXSecureTextField");
            // A password field that gives no value need not be empty.
            facts.value = value(sheet)?.or_else(|| (sheet.is_blank("AXValue") && !facts.protected).then(String::new));
            facts.readonly = !facts.disabled && !facts.protected && !sheet.link.is_settable(sheet.node, "AXValue")?;
            facts.required = sheet.is("AXRequired")?;
            facts.invalid = sheet.text("AXInvalid")?.is_some_and(|invalid| invalid != "false");
        }
        "checkbox" | "radio" | "switch" => (facts.checked, facts.mixed) = state(sheet)?,
        "tab" => facts.selected = state(sheet)?.0,
        "button" if kind.subrole == "AXToggle" => (facts.pressed, facts.mixed) = state(sheet)?,
        "button" if kind.role == "AXDisclosureTriangle" => facts.expanded = state(sheet)?.0,
        "button" => (facts.value, facts.expanded) = (sheet.text("AXValue")?, sheet.flag("AXExpanded")?),
        "combobox" => (facts.value, facts.expanded) = (value(sheet)?, sheet.flag("AXExpanded")?),
        "slider" | "spinbutton" | "progressbar" | "meter" | "scrollbar" | "separator" => {
            facts.value = value(sheet)?.map_or_else(|| sheet.text("AXValueDescription"), |it| Ok(Some(it)))?;
        }
        "row" | "cell" => facts.selected = sheet.flag("AXSelected")?,
        "treeitem" => (facts.selected, facts.expanded) = (sheet.flag("AXSelected")?, sheet.flag("AXDisclosing")?),
        "menuitem" if kind.role == "AXMenuBarItem" => facts.expanded = sheet.flag("AXSelected")?,
        "menuitem" if facts.title.is_none() && facts.disabled => {
            (facts.role, facts.disabled) = ("separator".into(), false)
        }
        // Nothing tells an item that is unchecked from one that cannot be checked.
        "menuitem" => {
            let mark = sheet.text("AXMenuItemMarkChar")?;
            facts.mixed = matches!(mark.as_deref(), Some("-" | "\u{2013}"));
            facts.checked = mark.map(|_| !facts.mixed);
        }
        _ => {}
    }
    Ok(facts)
}

fn title(sheet: &Sheet, kind: &Kind) -> Result<Option<String>, Miss> {
    if let Some(stock) = roles::stock_title(kind.subrole) {
        return Ok(Some(stock.into()));
    }
    if let Some(own) = first(sheet, &["AXTitle", "AXDescription"])? {
        return Ok(Some(own));
    }
    if let Some(label) = sheet.element("AXTitleUIElement")? {
        const WORDS: &[&str] = &["AXValue", "AXTitle"];
        match Sheet::fetch(sheet.link, &label, WORDS).and_then(|label| first(&label, WORDS)) {
            Ok(None) | Err(Miss::Gone) => {}
            words => return words,
        }
    }
    if matches!(kind.aria, "textbox" | "searchbox" | "combobox") { sheet.text("AXPlaceholderValue") } else { Ok(None) }
}

fn first(sheet: &Sheet, names: &[&str]) -> Result<Option<String>, Miss> {
    names.iter().find_map(|name| sheet.text(name).transpose()).transpose()
}

fn value(sheet: &Sheet) -> Result<Option<String>, Miss> {
    Ok(match sheet.get("AXValue")? {
        Some(Value::Text(text)) => Some(text),
        // Many values are single-precision, and would show digits that the app never had.
        Some(Value::Number(number)) if number.fract() != 0.0 && f64::from(number as f32) == number => {
            Some((number as f32).to_string())
        }
        Some(Value::Number(number)) => Some(number.to_string()),
        Some(Value::Flag(flag)) => Some(flag.to_string()),
        Some(Value::Date(seconds)) => jiff::Timestamp::from_second(seconds as i64).ok().map(|at| at.to_string()),
        _ => None,
    })
}

/// Whether it is on, and whether it is mixed, which is a value of 2 or -1.
fn state(sheet: &Sheet) -> Result<(Option<bool>, bool), Miss> {
    let number = sheet.number("AXValue")?;
    Ok((number.map(|number| number == 1.0), number.is_some_and(|number| number != 0.0 && number != 1.0)))
}
