//! Storing, listing and removing logins and secrets.

use glassledger_schemas::command::{Stored, Vault};
use glassledger_schemas::event::What;
use glassledger_schemas::reply::Shelved;
use glassledger_schemas::{Error, Reply};
use glassledger_surface::secrets::SHORTEST_EMBEDDED;

use super::Context;
use crate::arguments::{self, bad};
use crate::record::blob_address;
use crate::session::Turn;
use crate::vault::{Secret, Shelf};

pub(crate) async fn manage(context: &Context, turn: &mut Turn, asked: &Vault) -> Result<Reply, Error> {
    let shelf = |kind| Shelf::new(&context.home, kind);
    let (kind, what) = match asked {
        Vault::SaveLogin { name } => {
            let driver = &mut turn.attached()?.driver;
            let login = driver.export_login().await?;
            shelf(Stored::Login).write(name, &login)?;
            (
                Stored::Login,
                Some(What::LoginSaved { name: name.clone(), url: driver.status().url, digest: blob_address(&login) }),
            )
        }
        Vault::SetSecret { name, value, origin } => {
            if arguments::text("the secret", value)?.len() < SHORTEST_EMBEDDED {
                return Err(bad(format!(
                    "a secret shorter than {SHORTEST_EMBEDDED} characters cannot be kept out of a page's text"
                )));
            }
            let secret = Secret { value: value.clone(), origin: origin.as_deref().map(origin_of).transpose()? };
            shelf(Stored::Secret).write(name, &serde_json::to_vec(&secret).unwrap_or_default())?;
            (Stored::Secret, Some(What::SecretSet { name: name.clone(), origin: secret.origin }))
        }
        Vault::Remove { kind, name } => {
            shelf(*kind).remove(name)?;
            (*kind, Some(What::Removed { stored: *kind, name: name.clone() }))
        }
        Vault::List { kind } => (*kind, None),
        _ => return Err(bad("this version does not know that operation")),
    };
    let ledger = match what {
        Some(what) => Some(context.record(what).await?),
        None => None,
    };
    Ok(Reply::Shelved(Shelved { kind, names: shelf(kind).names(), ledger }))
}

fn origin_of(given: &str) -> Result<String, Error> {
    let origin = url::Url::parse(given).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    origin
        .map(|origin| origin.ascii_serialization())
        .ok_or_else(|| bad("`origin` must look like https://app.example:8443"))
}
