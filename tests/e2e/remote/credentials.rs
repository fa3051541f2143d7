//! What is sent to an S3 server, and what a failing one costs. The servers are mocks on the loopback address.

use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

use tiny_http::{Request, Response, Server};

use super::common::{Background, CHAIN, CHAIN_STAGES, build};
use crate::support::{Project, Run};

struct Mock {
    server: Arc<Server>,
    /// The `Authorization` header of each request.
    seen: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    fn start(answer: fn(&Request) -> (u16, &'static str)) -> Self {
        let mock = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), seen: Arc::default() };
        let (server, seen) = (mock.server.clone(), mock.seen.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let header = request.headers().iter().find(|header| header.field.equiv("Authorization"));
                seen.lock().unwrap().push(header.map(|header| header.value.to_string()).unwrap_or_default());
                let (status, body) = answer(&request);
                let _ = request.respond(Response::from_string(body).with_status_code(status));
            }
        });
        mock
    }

    fn empty_bucket() -> Self {
        Self::start(|_| (404, ""))
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Asserts that there were requests, and that all were signed with this key, or with none.
    #[track_caller]
    fn was_asked_by(&self, key: Option<&str>) {
        let seen = std::mem::take(&mut *self.seen.lock().unwrap());
        let is_right =
            |header: &String| key.map_or(header.is_empty(), |key| header.contains(&format!("={key}/")));
        assert!(!seen.is_empty() && seen.iter().all(is_right), "{seen:?}");
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn build_with(project: &Project, endpoint: &str) -> Command {
    let mut command = build(project, &["--remote=s3://bucket/lab"]);
    command.env("AWS_ENDPOINT_URL", endpoint);
    command
}

#[test]
fn the_metadata_service_is_asked_only_on_request() {
    let metadata = Mock::start(|request| match request.url() {
        "/latest/meta-data/iam/security-credentials/role" => (
            200,
            r#"{"AccessKeyId": "ROLE", "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}"#,
        ),
        _ => (200, "role"),
    });
    let (bucket, project) = (Mock::empty_bucket(), Project::new(CHAIN));
    let command = || {
        let mut command = build_with(&project, &bucket.url());
        command.env("AWS_METADATA_ENDPOINT", metadata.url());
        command
    };
    project.write("token", "token");
    Run::of(&mut command()).ok();
    Run::of(command().env("AWS_ACCESS_KEY_ID", "").env("AWS_SECRET_ACCESS_KEY", "")).ok();
    Run::of(command().env("AWS_ROLE_ARN", "half-of-a-web-identity")).ok();
    let container = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", metadata.url()),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token".into()),
    ];
    Run::of(command().envs(container)).ok();
    bucket.was_asked_by(None);
    assert!(metadata.seen.lock().unwrap().is_empty());

    Run::of(command().arg("--set=remote.cloud_metadata=true")).ok();
    bucket.was_asked_by(Some("ROLE"));
}

#[test]
fn credentials_come_from_variables_and_then_from_the_chosen_profile() {
    let (bucket, project) = (Mock::empty_bucket(), Project::new(CHAIN));
    let credentials = "[default]\r\naws_access_key_id = USUAL\r\naws_secret_access_key = s\r\n\r\n\
                       [lab] # ours\r\nAWS_ACCESS_KEY_ID=LAB\r\n#aws_access_key_id=OLD\r\naws_secret_access_key=s\r\n";
    project.write("aws/credentials", credentials);
    project.write("aws/config", "[profile lab]\nregion = eu-west-2\n");
    let command = || build_with(&project, &bucket.url());
    Run::of(&mut command()).ok();
    bucket.was_asked_by(Some("USUAL"));
    Run::of(command().env("AWS_PROFILE", "lab")).ok();
    assert!(bucket.seen.lock().unwrap()[0].contains("/eu-west-2/"));
    bucket.was_asked_by(Some("LAB"));
    Run::of(command().env("AWS_ACCESS_KEY_ID", "VARIABLE").env("AWS_SECRET_ACCESS_KEY", "s")).ok();
    bucket.was_asked_by(Some("VARIABLE"));
}

#[test]
fn a_server_that_fails_costs_a_warning_that_holds_no_secret() {
    const BODY: &str = "<Error><Token-0>hunter2</Token-0></Error>";
    let servers = [Mock::start(|_| (400, BODY)), Mock::start(|_| (403, BODY)), Mock::start(|_| (503, BODY))];
    for (server, cause) in servers.iter().zip(["400", "check the credentials", "503"]) {
        let project = Project::new(CHAIN);
        let secrets =
            ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(|name| (name, "hunter2"));
        let run = Run::of(build_with(&project, &server.url()).envs(secrets)).ok();
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
        assert_eq!(run.says(&["warning: the remote s3://bucket/lab", cause]).ran(), CHAIN_STAGES);
        for file in project.files("") {
            assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("hunter2"), "{file:?}");
        }
    }
}

#[test]
fn a_server_that_never_answers_is_given_up_once() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", silent.local_addr().unwrap());
    let run = Run::of(build_with(&Project::new(CHAIN), &endpoint).arg("--set=remote.timeout=0.3")).ok();
    assert_eq!(run.says(&["no answer within 0.3 s"]).ran(), CHAIN_STAGES);
    silent.set_nonblocking(true).unwrap();
    assert!(std::iter::from_fn(|| silent.accept().ok()).count() <= 1);
}

#[test]
fn uploads_cut_short_by_ctrl_c_are_made_by_the_next_build() {
    let (silent, bucket) = (TcpListener::bind("127.0.0.1:0").unwrap(), Mock::empty_bucket());
    let project = Project::new(&format!("{CHAIN}remote: {{url: 's3://bucket', timeout: 600}}\n"));
    Run::of(&mut build(&project, &["--offline"])).ok();
    let endpoint = format!("http://{}", silent.local_addr().unwrap());
    let running = Background::start(build(&project, &[]).env("AWS_ENDPOINT_URL", endpoint));
    let _request = silent.accept().unwrap();
    running.signal("INT");
    running.finish().says(&["the next build publishes them"]);
    Run::of(build(&project, &[]).env("AWS_ENDPOINT_URL", bucket.url())).ok();
    bucket.was_asked_by(None);
}

#[test]
fn offline_asks_no_server() {
    let bucket = Mock::empty_bucket();
    assert_eq!(
        Run::of(build_with(&Project::new(CHAIN), &bucket.url()).arg("--offline")).ok().ran(),
        CHAIN_STAGES
    );
    assert!(bucket.seen.lock().unwrap().is_empty());
}
