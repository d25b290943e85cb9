//! The state behind a login or a checkpoint: a context's cookies, and the web storage of the origins that it shows.

use std::collections::BTreeMap;

use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::Departure;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::AGENT;
use crate::page::Page;
use crate::state::Lost;

const FORMAT: &str = "glassledger.login/1";
/// The fields of a cookie that the browser takes back.
const COOKIE_FIELDS: [&str; 9] =
    ["name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "expires", "partitionKey"];
/// A value this long with no space in it is masked as a token. Shorter ones are settings, such as a theme.
const TOKEN_BYTES: usize = 16;

type Cookie = BTreeMap<String, Value>;

#[derive(Serialize, Deserialize)]
struct Login {
    format: String,
    cookies: Vec<Cookie>,
    origins: BTreeMap<String, Storage>,
}

#[derive(Serialize, Deserialize)]
struct Storage {
    local: BTreeMap<String, String>,
    session: BTreeMap<String, String>,
}

/// What a document's agent noted before the first script ran.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Beginning {
    url: String,
    storage: Option<(String, Storage)>,
    /// `document.cookie` then, and now.
    cookies: String,
    cookies_now: String,
}

impl Beginning {
    /// Undoes in `jar` what the document's scripts have done to their cookies.
    fn rewind(&self, jar: &mut Vec<Cookie>) {
        let [then, now] = [&self.cookies, &self.cookies_now]
            .map(|all| all.split("; ").filter_map(|pair| pair.split_once('=')).collect::<BTreeMap<_, _>>());
        jar.retain_mut(|cookie| {
            let field = |name| cookie.get(name).and_then(Value::as_str).unwrap_or_default();
            if now.get(field("name")) != Some(&field("value")) {
                return true;
            }
            then.get(field("name")).map(|value| cookie.insert("value".into(), (*value).into())).is_some()
        });
        let deleted = then.iter().filter(|(name, _)| !now.contains_key(*name));
        let fields =
            deleted.map(|(name, value)| [("name", *name), ("value", *value), ("url", &self.url), ("path", "/")]);
        jar.extend(fields.map(|fields| Cookie::from(fields.map(|(field, text)| (field.into(), text.into())))));
    }
}

impl Page {
    pub(crate) async fn export_state(&self) -> Result<Vec<u8>, Lost> {
        let stored = self.ask_each::<Option<(String, Storage)>>("storage", |_| json!([])).await?;
        // The page's own storage wins over that of a popup of the same origin.
        let origins = stored.into_iter().rev().filter_map(|(_, storage)| storage).collect();
        Ok(serde_json::to_vec(&Login { format: FORMAT.into(), cookies: self.cookies().await?, origins })
            .unwrap_or_default())
    }

    pub(crate) async fn export_departure(&self) -> Result<Option<Departure>, Lost> {
        if self.shared.state().assets.was_posted() {
            return Ok(None);
        }
        let main = self.main_document()?;
        let (cookies, documents) = tokio::join!(self.cookies(), self.ask_each::<Beginning>("departure", |_| json!([])));
        let (mut cookies, mut documents) = (cookies?, documents?);
        let (_, own) = documents.remove(documents.iter().position(|(it, _)| *it == main).ok_or(Lost::Gone)?);
        own.rewind(&mut cookies);
        let origins = documents.into_iter().rev().filter_map(|(_, other)| other.storage).chain(own.storage).collect();
        let state = serde_json::to_string(&Login { format: FORMAT.into(), cookies, origins }).unwrap_or_default();
        Ok(Some(Departure { url: own.url, state }))
    }

    async fn cookies(&self) -> Result<Vec<Cookie>, Lost> {
        let mut jar =
            self.shared.call("", "Storage.getCookies", json!({ "browserContextId": self.shared.context })).await?;
        let mut cookies: Vec<Cookie> = serde_json::from_value(jar["cookies"].take()).unwrap_or_default();
        for cookie in &mut cookies {
            let lasts = cookie.get("session") != Some(&Value::Bool(true));
            cookie.retain(|field, _| COOKIE_FIELDS.contains(&field.as_str()) && (lasts || field != "expires"));
        }
        Ok(cookies)
    }

    /// Sets the cookies, and has the next page load fill the storage before its first script.
    pub(crate) async fn fill_state(&mut self, saved: &[u8], mask_tokens: bool) -> Result<(), Lost> {
        let login =
            serde_json::from_slice::<Login>(saved).ok().filter(|login| login.format == FORMAT).ok_or_else(|| {
                Error::new(Code::NotFound, "the saved login is damaged")
                    .with_remedy("Ask the user to run `glassledger login` again.")
            })?;
        let stored = login.origins.values().flat_map(|storage| storage.local.values().chain(storage.session.values()));
        let values =
            login.cookies.iter().filter_map(|cookie| cookie.get("value")?.as_str()).chain(stored.map(String::as_str));
        values
            .filter(|value| mask_tokens && (TOKEN_BYTES..=8192).contains(&value.len()) && !value.contains([' ', '/']))
            .for_each(|token| self.shared.options.secrets.add(token));

        let cookies = json!({ "cookies": login.cookies, "browserContextId": self.shared.context });
        self.shared.call("", "Storage.setCookies", cookies).await?;
        let fill = format!(
            "try {{ const saved = JSON.parse({})[location.origin]; \
             for (const [storage, items] of saved ? [[localStorage, saved.local], [sessionStorage, saved.session]] : []) \
             if (!storage.length) for (const [key, value] of Object.entries(items)) storage.setItem(key, value); \
             {}.ask('beginAgain', []); }} catch {{}}",
            json!(json!(login.origins).to_string()),
            AGENT.name
        );
        let added = self
            .shared
            .call(&self.window_session()?, "Page.addScriptToEvaluateOnNewDocument", json!({ "source": fill }))
            .await?;
        self.filler = Some(added);
        Ok(())
    }

    /// Stops filling the storage, so that signing out lasts.
    pub(crate) fn stop_filling(&mut self) {
        if let (Some(script), Ok(session)) = (self.filler.take(), self.window_session()) {
            self.shared.connection.send(&session, "Page.removeScriptToEvaluateOnNewDocument", script);
        }
    }
}
