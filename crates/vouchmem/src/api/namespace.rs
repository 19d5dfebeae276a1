//! Namespace paths, such as `acme/alice`. The first part names the tenant.

use crate::{Error, Result, limits};

/// Where a session works unless told otherwise.
pub(crate) const DEFAULT: &str = "default";

pub(crate) fn check(path: &str) -> Result<()> {
    limits::check_name("namespace", path)?;
    limits::check("the depth of a namespace", path.split('/').count(), limits::NAME_DEPTH)?;
    if path.split('/').any(|part| matches!(part.trim(), "" | "." | "..")) {
        return Err(Error::Invalid(format!(
            "{path:?} is not a namespace: write names with one / between them, as in acme/alice"
        )));
    }
    Ok(())
}

/// Whether `inner` is `outer` or lies under it.
pub(crate) fn covers(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
