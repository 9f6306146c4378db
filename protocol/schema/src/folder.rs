//! The paths of Content's folders, such as `Props/Doors`. The empty path is the top.
//!
//! A folder is only what its assets say, so it lasts for as long as it holds one. A path never
//! names anything on a disk.

/// The stored form of a path: no name is empty, or has spaces around it.
pub fn normalized(path: &str) -> String {
    let names = path.split('/').map(str::trim);
    Vec::from_iter(names.filter(|name| !name.is_empty())).join("/")
}

/// The path of `inner` within `outer`.
pub fn joined(outer: &str, inner: &str) -> String {
    normalized(&format!("{outer}/{inner}"))
}

/// The folder that holds this one, and this one's own name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The way from `outer` to `path`, if that is `outer` or lies in it.
pub fn within<'a>(path: &'a str, outer: &str) -> Option<&'a str> {
    match path.strip_prefix(outer)? {
        rest if rest.is_empty() || outer.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// What `path` becomes when the folder `from` becomes `to`, if that concerns it.
pub fn renamed(path: &str, from: &str, to: &str) -> Option<String> {
    Some(joined(to, within(path, from)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_compared_by_whole_names() {
        assert_eq!(normalized("/ Props //Big doors/"), "Props/Big doors");
        assert_eq!(renamed("a/b/c", "a/b", "d").as_deref(), Some("d/c"));
        assert_eq!(renamed("a/b", "a/b", "").as_deref(), Some(""));
        assert_eq!(renamed("a/bc", "a/b", "d"), None);
        assert_eq!(within("a/b", ""), Some("a/b"));
        assert_eq!([split("a/b/c"), split("a")], [("a/b", "c"), ("", "a")]);
    }
}
