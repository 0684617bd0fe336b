//! Keeps the values of environment variables out of reports and caches.

use crate::project::{Environment, Project};

/// What to say in place of a failing test's reason and input, if the tests read one of these variables.
/// A test may turn a secret into any form, so no part of what it says can be kept.
pub fn withheld<'a>(project: &Project, read: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let is_secret = |name: &&str| project.settings.environment.get(name).is_some_and(Environment::may_be_secret);
    read.into_iter().find(is_secret).map(|name| format!("the reason is withheld, since the tests read ${name}"))
}
