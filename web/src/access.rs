//! The door's port and credentials.

use std::collections::BTreeSet;
use std::io;

use glassledger_schemas::{Code, Error};
use serde::{Deserialize, Serialize};

/// The start of a path whose next segment is a credential.
pub(crate) const LINK: &str = "/d/";
const TOKEN_CHARS: usize = 32;
const DISTINCT_CHARS: usize = 8;

/// Where the door is and what opens it. Keeping this between runs keeps clients' settings and people's links valid.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub port: u16,
    pub token: String,
}

/// What a credential allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Owner,
    /// May read everything and change nothing.
    Auditor,
}

impl Access {
    pub(crate) fn random(port: u16) -> io::Result<Self> {
        let mut token = [0; 32];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { port, token: hex::encode(token) })
    }

    /// The credential in the links of `role`, which is also a bearer token. Neither reveals the other, or the token.
    pub fn secret(&self, role: Role) -> String {
        let purpose = match role {
            Role::Owner => "glassledger dashboard link 1",
            Role::Auditor => "glassledger read-only link 1",
        };
        hex::encode(&blake3::derive_key(purpose, self.token.as_bytes())[..16])
    }

    /// The address that signs a browser in. A cookie would also be sent to every page under test on loopback.
    pub fn link(&self, role: Role) -> String {
        format!("http://127.0.0.1:{}{LINK}{}/", self.port, self.secret(role))
    }

    pub(crate) fn role_of(&self, credential: &[u8]) -> Option<Role> {
        let known = [
            (self.token.clone(), Role::Owner),
            (self.secret(Role::Owner), Role::Owner),
            (self.secret(Role::Auditor), Role::Auditor),
        ];
        // BLAKE3 hashes compare in constant time.
        known
            .into_iter()
            .find(|(secret, _)| blake3::hash(secret.as_bytes()) == blake3::hash(credential))
            .map(|(_, role)| role)
    }
}

/// The port and the token that the user has fixed, if any.
#[derive(Default)]
pub struct Settings {
    pub port: Option<u16>,
    pub token: Option<String>,
}

impl Settings {
    /// Reads `GLASSLEDGER_PORT` and `GLASSPANE_HTTP_TOKEN`. A blank one counts as unset.
    pub fn from_environment() -> Result<Self, Error> {
        let variable = |name| {
            let value = std::env::var_os(name).unwrap_or_default();
            Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
        };
        let refusal =
            |message: String| Error::new(Code::BadParams, message).with_remedy("Correct the variable, or unset it.");
        let port = variable("GLASSLEDGER_PORT")
            .map(|port| port.parse().map_err(|_| refusal("GLASSLEDGER_PORT must be a port, from 1 to 65535".into())));
        let token = variable("GLASSPANE_HTTP_TOKEN");
        if token.as_deref().is_some_and(|token| !is_strong(token)) {
            return Err(refusal(format!(
                "GLASSPANE_HTTP_TOKEN needs {TOKEN_CHARS} characters or more, {DISTINCT_CHARS} of them different, and no control character"
            )));
        }
        Ok(Self { port: port.transpose()?.filter(|port| *port != 0), token })
    }
}

pub(crate) fn is_strong(token: &str) -> bool {
    token.chars().count() >= TOKEN_CHARS
        && token.chars().collect::<BTreeSet<_>>().len() >= DISTINCT_CHARS
        && !token.contains(char::is_control)
}
