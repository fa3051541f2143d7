//! A shared cache on a real S3 server.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::common::{Background, CHAIN, CHAIN_STAGES, CHAIN_TEXT, SMALL_STUDY, build, digests, untroubled};
use super::server::Server;
use crate::support::{Project, Run, wait_until};

/// One blob of three pieces.
const LARGE: &str = "stages:\n  large: {run: 'seq 1600000 > {{ out.text }}', out: {text: file}}";

struct S3(Server);

impl S3 {
    fn new() -> Self {
        Self(Server::new("s3-server.sh"))
    }

    fn variable(&self, name: &str) -> &str {
        &self.0.variables.iter().find(|(known, _)| known == name).unwrap().1
    }

    fn command(&self, project: &Project, args: &[&str]) -> Command {
        let mut command = build(project, args);
        command
            .args(["--remote=s3://cache/our lab", "--set=remote.timeout=60"])
            .envs(self.0.variables.clone());
        command
    }

    fn build(&self, project: &Project, args: &[&str]) -> Run {
        Run::of(&mut self.command(project, args)).ok()
    }

    fn overwrite(&self, kind: &str, digest: &str, text: &str) {
        let url = format!(
            "{}/cache/our%20lab/v1/{kind}/{}/{}",
            self.variable("AWS_ENDPOINT_URL"),
            &digest[..2],
            &digest[2..]
        );
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--fail", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "--user"]);
        curl.arg(format!("writer:{}", self.variable("AWS_SECRET_ACCESS_KEY")));
        curl.args([
            "--header",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            "--header",
            "content-type: text/plain",
        ]);
        Run::of(curl.args(["--request", "PUT", "--data-binary", text, &url])).ok();
    }
}

#[test]
fn a_second_checkout_builds_the_report_and_fits_nothing() {
    let (s3, first, second) = (S3::new(), Project::init(), Project::init());
    assert!(untroubled(s3.build(&first, &SMALL_STUDY)).ran().iter().any(|node| node.ends_with(".fit")));
    untroubled(s3.build(&second, &SMALL_STUDY)).ran_nothing();
    assert_eq!(digests(&second), digests(&first));
    assert_eq!(second.show("report.html"), first.show("report.html"));
}

/// Passes connections on to a server until `limit` bytes have gone up, and then holds back the rest.
/// Gives its own address, and the count of bytes.
fn throttle(server: &str, limit: usize) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, sent) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicUsize::new(0)));
    let (server, count) = (server.trim_start_matches("http://").to_owned(), sent.clone());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let Ok(mut upstream) = TcpStream::connect(&server) else { continue };
            let (mut answers, mut back, count) =
                (upstream.try_clone().unwrap(), client.try_clone().unwrap(), count.clone());
            std::thread::spawn(move || {
                let _ = io::copy(&mut answers, &mut back);
                back.shutdown(Shutdown::Both)
            });
            std::thread::spawn(move || {
                let mut buffer = [0; 16384];
                while let Ok(length @ 1..) = client.read(&mut buffer) {
                    if count.fetch_add(length, Ordering::Relaxed) < limit {
                        let _ = upstream.write_all(&buffer[..length]);
                    }
                }
            });
        }
    });
    (address, sent)
}

#[test]
fn a_server_killed_during_an_upload_costs_a_warning_and_keeps_no_half_result() {
    const MIDWAY: usize = 7 << 20;
    let (mut s3, first) = (S3::new(), Project::new(LARGE));
    let (endpoint, sent) = throttle(s3.variable("AWS_ENDPOINT_URL"), MIDWAY);
    let running = Background::start(s3.command(&first, &[]).env("AWS_ENDPOINT_URL", endpoint));
    wait_until("the upload is midway", || sent.load(Ordering::Relaxed) >= MIDWAY);
    s3.0.stop();
    assert_eq!(running.finish().ok().says(&["warning: the remote", "cannot be written to"]).ran(), ["large"]);
    assert_eq!(s3.build(&Project::new(LARGE), &[]).says(&["cannot be read"]).ran(), ["large"]);

    s3.0.start();
    assert_eq!(untroubled(s3.build(&Project::new(LARGE), &["--set=remote.read_only=true"])).ran(), ["large"]);
    untroubled(s3.build(&first, &[])).says(&["published 1 result"]).ran_nothing();
    let second = Project::new(LARGE);
    untroubled(s3.build(&second, &[])).ran_nothing();
    assert!(second.show("large.text") == first.show("large.text"));
}

#[test]
fn damaged_objects_are_rebuilt_and_mended() {
    let (s3, first, second) = (S3::new(), Project::new(CHAIN), Project::new(CHAIN));
    s3.build(&first, &[]);
    let nodes = digests(&first);
    s3.overwrite(
        "blobs",
        nodes["first"].1["text"]["file"]["blob"]["digest"].as_str().unwrap(),
        "wrong-text\n",
    );
    s3.overwrite("results", nodes["third"].0.as_str().unwrap(), "no result");
    assert_eq!(s3.build(&second, &[]).says(&["damaged"]).ran(), ["first", "third"]);
    assert_eq!(second.show("first.text"), "first-text\n");
    untroubled(s3.build(&Project::new(CHAIN), &[])).ran_nothing();
}

#[test]
fn two_writers_at_once_leave_a_whole_cache() {
    let pipeline = format!("{CHAIN}{}", LARGE.trim_start_matches("stages:\n"));
    let (s3, [one, other, reader]) = (S3::new(), [(); 3].map(|()| Project::new(&pipeline)));
    // Both have everything to publish from their first moment.
    one.build(&[]);
    other.build(&[]);
    let builds = [&one, &other].map(|writer| Background::start(&mut s3.command(writer, &[])));
    builds.into_iter().for_each(|build| drop(untroubled(build.finish())));
    untroubled(s3.build(&reader, &[])).ran_nothing();
    assert_eq!(digests(&reader), digests(&one));
}

#[test]
fn a_reviewers_key_reads_and_a_wrong_key_is_told_so() {
    let (s3, reviewer) = (S3::new(), Project::new(CHAIN));
    s3.build(&Project::new(CHAIN), &[]);
    let review = |args| Run::of(s3.command(&reviewer, args).env("AWS_ACCESS_KEY_ID", "reader")).ok();
    untroubled(review(&["--set=remote.read_only=true"])).ran_nothing();
    assert_eq!(reviewer.show("third.text"), CHAIN_TEXT);
    assert_eq!(review(&["--set=params.suffix=two"]).says(&["set `remote.read_only`"]).ran(), ["third"]);
    let stranger = Run::of(s3.command(&Project::new(CHAIN), &[]).env("AWS_SECRET_ACCESS_KEY", "mistyped"));
    assert_eq!(stranger.ok().says(&["check the credentials"]).ran(), CHAIN_STAGES);
}
