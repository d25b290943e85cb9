//! Which project a caller is in, and which a page belongs to.

use std::path::{Path, PathBuf};

use glassledger_schemas::reply::Project;
use glassledger_surface::driver::{app_address, app_in};
use url::Url;

use crate::record::project_of;
use crate::source::{is_linked, work_tree};

/// The project with the deepest root that holds `folder`. A second checkout below a root is not that source.
pub(crate) fn around<'a>(projects: &'a [Project], folder: Option<&str>) -> Option<&'a Project> {
    let folder = Path::new(folder?);
    let checkout = work_tree(folder).filter(|top| is_linked(top));
    let holds = |root: &String| folder.starts_with(root) && checkout.is_none_or(|top| Path::new(root).starts_with(top));
    projects
        .iter()
        .filter(|project| project.root.as_ref().is_some_and(holds))
        .max_by_key(|it| it.root.as_ref().map(String::len))
}

/// The source that a caller works on: its project's root, else its git work tree.
pub(crate) fn source_folder(projects: &[Project], folder: Option<&str>) -> Option<PathBuf> {
    let root = around(projects, folder).and_then(|project| project.root.as_ref()).map(PathBuf::from);
    root.or_else(|| Some(work_tree(Path::new(folder?))?.to_owned()))
}

pub(crate) fn is_same_site(project: &Project, url: &str) -> bool {
    let site = |url| project_of(url).map(|site| if site.starts_with("file:") { String::new() } else { site });
    project.url.as_deref().and_then(site).is_some_and(|own| Some(own) == site(url))
}

/// The project whose address covers `url` most closely, else `earlier` or the caller's if that is on the same site.
///
/// Apps take turns on a port, so a caller that works on other source is never given a project by the address alone.
pub(crate) fn owner<'a>(
    projects: &'a [Project],
    url: &str,
    folder: Option<&str>,
    earlier: Option<&str>,
) -> Option<&'a Project> {
    let (own, source) = (around(projects, folder), source_folder(projects, folder));
    let is_related = |project: &&Project| match (&project.root, &source) {
        (Some(root), Some(source)) => own == Some(project) || (own.is_none() && Path::new(root).starts_with(source)),
        _ => true,
    };
    if let Some(app) = app_in(url) {
        // An app goes by its id or by its name, which is commonly the id's last part.
        let names = [app, app.rsplit('.').next().unwrap_or(app)];
        let is_named = |id: &String| {
            app_in(&app_address(id.trim_end_matches(".desktop")))
                .is_some_and(|id| names.iter().any(|name| name.eq_ignore_ascii_case(id)))
        };
        let native = projects.iter().filter(|project| project.url.is_none());
        let fitting: Vec<_> =
            native.clone().filter(|it| it.bundle_id.as_ref().is_some_and(is_named)).filter(is_related).collect();
        let known = native.into_iter().find(|project| Some(project.project_id.as_str()) == earlier);
        return known
            .or(own.filter(|own| fitting.contains(own)))
            .or(fitting.first().copied().filter(|_| fitting.len() == 1));
    }
    let on_site = || projects.iter().filter(|project| is_same_site(project, url));
    let closest = on_site().filter_map(|project| coverage(project, url)).max();
    let covering: Vec<_> = on_site().filter(|project| closest.is_some() && coverage(project, url) == closest).collect();
    let is_earlier = |project: &&Project| Some(project.project_id.as_str()) == earlier;
    let among: Vec<_> = if covering.is_empty() { on_site().collect() } else { covering.clone() };
    let known = among.iter().copied().find(is_earlier).or(own.filter(|own| among.contains(own)));
    known.or(match covering.into_iter().filter(is_related).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    })
}

/// How much of the path of `url` the project's address spells, if it covers it.
fn coverage(project: &Project, url: &str) -> Option<usize> {
    let (own, url) = (Url::parse(project.url.as_deref()?).ok()?, Url::parse(url).ok()?);
    let base = own.path().trim_end_matches("index.html").trim_end_matches('/');
    let rest = url.path().strip_prefix(base)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(base.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_belongs_to_the_closest_address_and_a_shared_port_to_the_callers_root() {
        let project = |id: &str, url: &str| Project {
            project_id: id.into(),
            url: Some(format!("http://localhost:{url}")),
            root: Some(format!("/no-such-folder/{id}")),
            ..Project::default()
        };
        let all = [project("shop", "1/"), project("admin", "1/admin"), project("one", "2/"), project("two", "2/")];
        for (url, folder, earlier, expected) in [
            ("1/cart", None, None, Some("shop")),
            ("1/admin/users", None, Some("shop"), Some("admin")),
            ("1/administer", None, None, Some("shop")),
            ("2/", None, None, None),
            ("2/", None, Some("one"), Some("one")),
            ("2/", Some("two/src"), None, Some("two")),
            ("1/cart", Some("two"), None, None),
            ("3/", Some("two"), Some("two"), None),
        ] {
            let folder = folder.map(|folder| format!("/no-such-folder/{folder}"));
            let found = owner(&all, &format!("http://localhost:{url}"), folder.as_deref(), earlier);
            assert_eq!(found.map(|project| project.project_id.as_str()), expected, "{url} from {folder:?}");
        }
    }
}
