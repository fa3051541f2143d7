//! A real server, started and stopped by the project's own script.

use std::process::Command;

use crate::support::{Project, Run, checkout, python};

pub struct Server {
    script: &'static str,
    folder: Project,
    /// The variables that lead to it.
    pub variables: Vec<(String, String)>,
}

impl Server {
    pub fn new(script: &'static str) -> Self {
        let mut server = Self { script, folder: Project::empty(), variables: Vec::new() };
        server.start();
        server
    }

    fn call(&self, action: &str) -> Run {
        let weed = python().parent().unwrap().with_file_name("seaweedfs/bin/weed");
        Run::of(
            Command::new(checkout("scripts").join(self.script))
                .arg(action)
                .arg(self.folder.root())
                .env("WEED", weed),
        )
    }

    /// Starts it, and checks that it speaks to the loopback address alone.
    pub fn start(&mut self) {
        let variable = |line: &str| {
            let (name, value) = line.strip_prefix("export ").unwrap().split_once('=').unwrap();
            (name.to_owned(), value.to_owned())
        };
        self.variables = self.call("start").ok().stdout.lines().map(variable).collect();
        let records =
            self.folder.files("").into_iter().filter(|path| path.extension() == Some("process".as_ref()));
        let ids: Vec<String> = records
            .map(|path| format!("pid={},", std::fs::read_to_string(path).unwrap().split(' ').next().unwrap()))
            .collect();
        let sockets = Run::of(Command::new("ss").arg("-Htuanp")).ok().stdout;
        let own: Vec<&str> = sockets.lines().filter(|line| ids.iter().any(|id| line.contains(id))).collect();
        let is_loopback = |line: &&str| line.split_whitespace().nth(4).unwrap().starts_with("127.");
        assert!(!own.is_empty() && own.iter().all(is_loopback), "{own:#?}");
    }

    pub fn stop(&self) {
        self.call("stop").ok();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.call("stop");
    }
}
