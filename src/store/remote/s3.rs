//! A client for an S3 bucket, from the usual AWS variables and files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use object_store::{ClientConfigKey, RetryConfig, StaticCredentialProvider};

use super::Settings;

const RETRIES: usize = 3;

pub fn client(bucket: &str, settings: &Settings) -> object_store::Result<AmazonS3> {
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
    let profile = profile();
    let in_profile = |name: &str| profile.get(name).cloned();
    let given =
        |builder: &AmazonS3Builder, key| builder.get_config_value(&key).filter(|value| !value.is_empty());

    let region = settings.region.clone().or_else(|| given(&builder, Key::Region));
    if let Some(region) = region.or_else(|| in_profile("region")) {
        builder = builder.with_region(region);
    }
    let endpoints =
        [given(&builder, Key::S3Endpoint), given(&builder, Key::Endpoint), in_profile("endpoint_url")];
    if let Some(endpoint) = settings.endpoint.clone().or_else(|| endpoints.into_iter().flatten().next()) {
        let endpoint = if endpoint.contains("://") { endpoint } else { format!("https://{endpoint}") };
        if let Err(error) = url::Url::parse(&endpoint) {
            let source = format!("its endpoint is not a URL: {error}").into();
            return Err(object_store::Error::Generic { store: "S3", source });
        }
        builder =
            builder.with_allow_http(endpoint.starts_with("http://")).with_config(Key::S3Endpoint, endpoint);
    }

    let both = |first, second| given(&builder, first).and(given(&builder, second)).is_some();
    let is_in_variables =
        both(Key::AccessKeyId, Key::SecretAccessKey) || both(Key::WebIdentityTokenFile, Key::RoleArn);
    let fixed = |key_id, secret_key, token| {
        Arc::new(StaticCredentialProvider::new(AwsCredential { key_id, secret_key, token }))
    };
    builder = match in_profile("aws_access_key_id").zip(in_profile("aws_secret_access_key")) {
        _ if is_in_variables => builder,
        Some((id, secret)) => builder.with_credentials(fixed(id, secret, in_profile("aws_session_token"))),
        None if settings.cloud_metadata => builder,
        // Left without a provider, the library would ask the metadata service. A public bucket needs none.
        None => builder.with_credentials(fixed(String::new(), String::new(), None)).with_skip_signature(true),
    };
    // The deadline of each request is ours, and follows its size.
    let retry = RetryConfig {
        max_retries: RETRIES,
        retry_timeout: Duration::from_secs(60),
        ..RetryConfig::default()
    };
    builder.with_retry(retry).with_config(Key::Client(ClientConfigKey::Timeout), "1day").build()
}

/// The entries of the chosen profile in `~/.aws/config` and `~/.aws/credentials`.
fn profile() -> HashMap<String, String> {
    let name = std::env::var("AWS_PROFILE").unwrap_or_else(|_| "default".to_owned());
    let mut entries = HashMap::new();
    for (variable, usual) in
        [("AWS_CONFIG_FILE", ".aws/config"), ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")]
    {
        let path =
            std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)));
        let text = path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        let mut is_chosen = false;
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                is_chosen = section.trim().trim_start_matches("profile ").trim() == name;
            } else if let Some((key, value)) = line.split_once('=').filter(|_| is_chosen) {
                entries.insert(key.trim().to_lowercase(), value.trim().to_owned());
            }
        }
    }
    entries
}
