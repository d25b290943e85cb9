//! The timeline's filters, as they stand in a URL.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use glassledger_engine::{Filter, project_of};
use glassledger_schemas::{Code, Error, units};

const NAMES: [&str; 8] = ["text", "outcome", "kind", "session", "project", "after", "before", "operation"];

/// The parameters that are not blank, in the order given.
#[derive(Clone, Default)]
pub(crate) struct Parameters(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        Ok(Self(
            pairs
                .filter(|(_, value)| !value.trim().is_empty())
                .map(|(name, value)| (name.into(), value.trim().into()))
                .collect(),
        ))
    }
}

impl Parameters {
    /// Empty if it was not given.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(given, _)| given == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<u64>, Error> {
        self.parsed(name, |text| text.parse().map_err(|_| "expected an event's number"))
    }

    /// The filters alone, encoded again.
    pub(crate) fn filters(&self) -> String {
        let given = NAMES.into_iter().map(|name| (name, self.get(name))).filter(|(_, value)| !value.is_empty());
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    pub(crate) fn filter(&self) -> Result<Filter, Error> {
        let text = |name| Some(self.get(name).to_owned()).filter(|text| !text.is_empty());
        let mut filter = Filter::default();
        (filter.session, filter.kind, filter.text, filter.operation_id) =
            (text("session"), text("kind"), text("text"), text("operation"));
        (filter.after_ms, filter.before_ms) =
            (self.parsed("after", units::time_ms)?, self.parsed("before", units::time_ms)?);
        filter.project = self.parsed("project", |address| {
            project_of(address)
                .or_else(|| project_of(&format!("http://{address}")))
                .ok_or("expected an address such as http://localhost:3000")
        })?;
        filter.outcome = self.parsed("outcome", |word| {
            serde_json::from_value(word.into()).map_err(|_| "expected pass, fail, inconclusive or blocked")
        })?;
        Ok(filter)
    }

    fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Result<Option<T>, Error> {
        let parsed = Some(self.get(name)).filter(|text| !text.is_empty()).map(parse).transpose();
        parsed.map_err(|why| {
            Error::new(Code::BadParams, format!("“{}” is not valid: {why}", self.get(name)))
                .with_remedy("Correct that filter, or clear it.")
        })
    }
}
