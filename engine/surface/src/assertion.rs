//! Comparing one property of an element with what a caller expects.

use glassledger_schemas::command::{Property, Scalar};
use glassledger_schemas::reply::Facts;
use glassledger_schemas::{Code, Error};

use crate::driver::Inspection;
use crate::selector::canonical_role;
use crate::text::squeeze;

/// A property's value, and whether it is the expected one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comparison {
    pub actual: Scalar,
    pub passed: bool,
}

/// Refuses an expectation that the property could never meet.
pub fn validate(property: Property, expected: &Scalar) -> Result<(), Error> {
    let wanted = match property {
        Property::Value => return Ok(()),
        Property::Title | Property::Role | Property::Text if matches!(expected, Scalar::Flag(_)) => "a string",
        Property::Title | Property::Role | Property::Text => return Ok(()),
        Property::Count if as_text(expected).parse::<u64>().is_err() => "a whole number",
        Property::Count => return Ok(()),
        _ if as_flag(expected).is_none() => "true or false",
        _ => return Ok(()),
    };
    Err(Error::new(Code::BadParams, format!("`expected` must be {wanted} for the property {property}")))
}

/// The comparison for a property of the set of matches, or `None` if the property needs an element.
pub fn of_matches(property: Property, expected: &Scalar, count: usize) -> Option<Comparison> {
    match property {
        Property::Count => {
            Some(Comparison { passed: as_text(expected).parse() == Ok(count), actual: Scalar::Number(count.into()) })
        }
        Property::Exists => Some(flag(count > 0, expected)),
        Property::Visible if count == 0 => Some(flag(false, expected)),
        _ => None,
    }
}

/// Whether the assertion passes when nothing matches.
pub fn holds_of_nothing(property: Property, expected: &Scalar) -> bool {
    of_matches(property, expected, 0).is_some_and(|comparison| comparison.passed)
}

/// The comparison for a property of one element.
pub fn of_element(property: Property, expected: &Scalar, element: &Inspection) -> Result<Comparison, Error> {
    let facts = &element.facts;
    let text =
        |actual: &str, expected: String| Comparison { passed: actual == expected, actual: Scalar::Text(actual.into()) };
    let prose = |actual: &str| text(&squeeze(actual), squeeze(&as_text(expected)));
    let state = |state: Option<bool>| {
        state.map(|state| flag(state, expected)).ok_or_else(|| {
            Error::new(Code::AxUnavailable, format!("this {} has no {property} state", facts.role))
                .with_remedy("Observe the element to see which states it has, and assert one of those.")
        })
    };
    Ok(match property {
        Property::Title => prose(facts.title.as_deref().or(own_text(facts)).unwrap_or_default()),
        Property::Text => prose(&element.text),
        Property::Role => text(&facts.role, canonical_role(&as_text(expected))),
        Property::Value | Property::Checked if facts.mixed => text("mixed", as_text(expected)),
        Property::Value => match (facts.checked.or(facts.pressed), expected) {
            (Some(on), Scalar::Flag(_)) => flag(on, expected),
            (Some(on), _) => Comparison { actual: Scalar::Text(u8::from(on).to_string()), ..flag(on, expected) },
            (None, _) => text(facts.value.as_deref().unwrap_or(&element.text), as_text(expected)),
        },
        Property::Enabled => flag(!facts.disabled, expected),
        Property::Focused => flag(facts.focused, expected),
        Property::Visible => flag(element.visible, expected),
        Property::Checked => state(facts.checked.or(facts.pressed))?,
        Property::Expanded => state(facts.expanded)?,
        Property::Selected => state(facts.selected)?,
        _ => return Err(Error::new(Code::BadParams, format!("{property} is not a property of one element"))),
    })
}

/// The form that an evidence pack can hold, which has no numbers.
pub fn for_pack(value: &Scalar) -> Scalar {
    match value {
        Scalar::Number(number) => Scalar::Text(number.to_string()),
        other => other.clone(),
    }
}

fn own_text(facts: &Facts) -> Option<&str> {
    facts.value.as_deref().filter(|_| !crate::tree::takes_value(&facts.role))
}

fn flag(actual: bool, expected: &Scalar) -> Comparison {
    Comparison { actual: Scalar::Flag(actual), passed: as_flag(expected) == Some(actual) }
}

fn as_flag(value: &Scalar) -> Option<bool> {
    match as_text(value).as_str() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

fn as_text(value: &Scalar) -> String {
    match value {
        Scalar::Text(text) => text.clone(),
        other => other.to_string(),
    }
}
