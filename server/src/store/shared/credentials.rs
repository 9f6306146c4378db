//! The `AWS_*` variables. Unless they give one source of credentials whole, object_store asks the
//! network's metadata address, which may hang, or give a role that nobody meant the server to have.

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

/// In the order in which object_store looks for them.
const SOURCES: [&[Key]; 5] = [
    &[Key::AccessKeyId, Key::SecretAccessKey],
    &[Key::WebIdentityTokenFile, Key::RoleArn],
    &[Key::ContainerCredentialsRelativeUri],
    &[
        Key::ContainerCredentialsFullUri,
        Key::ContainerAuthorizationTokenFile,
    ],
    &[Key::MetadataEndpoint],
];

/// A variable that is empty counts as not set. No error quotes a value.
pub fn configure<'a>(
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<AmazonS3Builder, String> {
    let mut builder = AmazonS3Builder::new();
    for (name, value) in variables {
        if name.starts_with("AWS_")
            && !value.is_empty()
            && let Ok(key) = name.to_ascii_lowercase().parse()
        {
            // The error of each request quotes its URL.
            if matches!(key, Key::Endpoint | Key::S3Endpoint) && value.contains('@') {
                return Err(format!("{name} cannot hold a user or a password"));
            }
            builder = builder.with_config(key, value);
        }
    }
    let name = |key: &Key| key.as_ref().to_ascii_uppercase();
    for source in SOURCES {
        let is_set = |key: &&Key| builder.get_config_value(key).is_some();
        let missing = source.iter().find(|key| !is_set(key));
        match (source.iter().find(is_set), missing) {
            (Some(set), Some(missing)) => {
                let (set, missing) = (name(set), name(missing));
                return Err(format!("{set} is set, but {missing} is not"));
            }
            (Some(_), None) => return Ok(builder),
            (None, _) => {}
        }
    }
    Err("no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIRS: [[&str; 2]; 3] = [
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
        ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
        [
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ],
    ];

    /// It builds no client, so nothing is contacted.
    fn refusal(variables: &[(&str, &str)]) -> Option<String> {
        configure(variables.iter().copied()).err()
    }

    #[test]
    fn half_of_a_pair_is_refused_by_the_name_of_the_other_half() {
        for [set, missing] in PAIRS.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
            let expected = Some(format!("{set} is set, but {missing} is not"));
            for other in [
                ("HOME", "/"),
                (missing, ""),
                ("AWS_METADATA_ENDPOINT", "unused"),
            ] {
                assert_eq!(refusal(&[(set, "hunter2"), other]), expected);
            }
            assert_eq!(refusal(&[(set, "hunter2"), (missing, "hunter2")]), None);
        }
    }

    #[test]
    fn the_first_source_that_is_whole_is_enough_and_none_is_not() {
        for name in [
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_METADATA_ENDPOINT",
        ] {
            assert_eq!(refusal(&[(name, "unused")]), None);
            assert!(refusal(&[(name, "")]).unwrap().contains("no credentials"));
        }
        let [id, key] = PAIRS[0].map(|it| (it, "hunter2"));
        assert_eq!(refusal(&[id, key, ("AWS_ROLE_ARN", "unused")]), None);
        assert_eq!(
            refusal(&[id, key, ("AWS_ENDPOINT", "https://u:hunter2@s3.example")]).unwrap(),
            "AWS_ENDPOINT cannot hold a user or a password"
        );
    }
}
