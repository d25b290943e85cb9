//! One element's attributes, from one message. A failure counts only when the attribute is used.

use std::cell::{OnceCell, RefCell};

use glassledger_surface::driver::HANG;

use super::link::{Link, Miss};
use crate::system::{Answer, AxError, Node, Value};

pub(super) struct Sheet<'a> {
    pub(super) link: &'a Link,
    pub(super) node: &'a Node,
    names: &'a [&'a str],
    answers: Vec<Answer>,
    listed: OnceCell<Option<Vec<String>>>,
    /// Why a name of the element is not known.
    pub(super) gap: RefCell<Option<String>>,
}

impl<'a> Sheet<'a> {
    pub(super) fn fetch(link: &'a Link, node: &'a Node, names: &'a [&'a str]) -> Result<Self, Miss> {
        let answers = link.call("the element", || node.attributes(names, HANG))?;
        let answers = answers.filter(|answers| answers.len() == names.len());
        let answers = answers.ok_or_else(|| Miss::Failed("the element gives no attributes".into()))?;
        Ok(Self { link, node, names, answers, listed: OnceCell::new(), gap: RefCell::default() })
    }

    fn answer(&self, name: &str) -> Option<&Answer> {
        self.names.iter().position(|it| *it == name).map(|at| &self.answers[at])
    }

    /// An attribute that was not in the batch, or that failed there, is asked for by itself.
    pub(super) fn get(&self, name: &str) -> Result<Option<Value>, Miss> {
        match self.answer(name) {
            Some(Ok(value)) => Ok(Some(value.clone())),
            Some(Err(error)) if error.means_absent() => Ok(None),
            // Many apps give a general failure for an attribute that they do not have.
            Some(Err(_)) if self.lacks(name) => Ok(None),
            _ => match self.link.get(self.node, name) {
                Err(Miss::Failed(_)) if self.lacks(name) => Ok(None),
                answer => answer,
            },
        }
    }

    fn lacks(&self, name: &str) -> bool {
        let listed = self.listed.get_or_init(|| self.node.attribute_names(HANG).ok().filter(|all| !all.is_empty()));
        listed.as_ref().is_some_and(|listed| listed.iter().all(|it| it != name))
    }

    /// The element has the attribute, and it holds nothing.
    pub(super) fn is_blank(&self, name: &str) -> bool {
        self.answer(name) == Some(&Err(AxError::NO_VALUE))
    }

    /// Text that is not empty.
    pub(super) fn text(&self, name: &str) -> Result<Option<String>, Miss> {
        Ok(match self.get(name)? {
            Some(Value::Text(text)) if !text.is_empty() => Some(text),
            _ => None,
        })
    }

    /// Turns a failure to read a name into a gap, so that it does not cost the element and all below it.
    pub(super) fn naming(&self, name: Result<Option<String>, Miss>) -> Result<Option<String>, Miss> {
        match name {
            Err(Miss::Failed(reason)) => {
                self.gap.borrow_mut().get_or_insert(reason);
                Ok(None)
            }
            name => name,
        }
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<f64>, Miss> {
        Ok(match self.get(name)? {
            Some(Value::Number(number)) => Some(number),
            Some(Value::Flag(flag)) => Some(f64::from(u8::from(flag))),
            Some(Value::Text(text)) => text.parse().ok(),
            _ => None,
        })
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>, Miss> {
        Ok(self.number(name)?.map(|number| number != 0.0))
    }

    pub(super) fn is(&self, name: &str) -> Result<bool, Miss> {
        Ok(self.flag(name)? == Some(true))
    }

    pub(super) fn pair(&self, name: &str) -> Result<Option<(f64, f64)>, Miss> {
        Ok(if let Some(Value::Pair(x, y)) = self.get(name)? { Some((x, y)) } else { None })
    }

    pub(super) fn element(&self, name: &str) -> Result<Option<Node>, Miss> {
        Ok(if let Some(Value::Node(node)) = self.get(name)? { Some(node) } else { None })
    }
}
