//! Limits the files that a command can open, with Landlock where the kernel has it.
//!
//! Landlock binds the calling thread and what it starts. So a short-lived thread binds itself and then uses
//! `posix_spawn`, which costs the same however large this process is; a `fork` would not.

use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io};

pub use platform::{Rules, enforcement, protects_files};

/// What a command may do beneath a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    List,
    Read,
    /// Read and write what is there already.
    Use,
    Write,
}

/// A file or folder, opened once so that each command's rules cost no lookup.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Grant {
    handle: fs::File,
    access: Access,
}

#[cfg(target_os = "linux")]
mod platform {
    use std::os::unix::fs::OpenOptionsExt;
    use std::sync::LazyLock;

    use landlock::{
        ABI, Access as _, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
        RulesetCreated, RulesetCreatedAttr,
    };

    use super::{Access, Child, Command, Grant, Path, fs, io};

    /// The first version that also stops a file from being truncated. Later ones govern devices and sockets.
    const WANTED: ABI = ABI::V3;

    static SUPPORTED: LazyLock<Option<ABI>> = LazyLock::new(|| {
        [WANTED, ABI::V1].into_iter().find(|&abi| {
            let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
            strict.handle_access(AccessFs::from_all(abi)).and_then(Ruleset::create).is_ok()
        })
    });

    /// Whether a command cannot change a file that it may only read.
    pub fn protects_files() -> bool {
        *SUPPORTED == Some(WANTED)
    }

    /// How much is enforced, as a result records it.
    pub fn enforcement() -> &'static str {
        match *SUPPORTED {
            Some(WANTED) => "landlock",
            Some(_) => "landlock, except for truncation",
            None => "scratch folder only",
        }
    }

    impl Grant {
        pub fn open(path: &Path, access: Access) -> io::Result<Self> {
            Ok(Self { handle: fs::File::options().read(true).custom_flags(libc::O_PATH).open(path)?, access })
        }
    }

    /// All that one command may open.
    pub struct Rules(Option<RulesetCreated>);

    impl Rules {
        pub fn new() -> io::Result<Self> {
            let create = |_| Ruleset::default().handle_access(AccessFs::from_all(WANTED))?.create();
            SUPPORTED.map(create).transpose().map(Self).map_err(io::Error::other)
        }

        pub fn allow(&mut self, grant: &Grant) -> io::Result<()> {
            let Some(ruleset) = &mut self.0 else { return Ok(()) };
            let rights = match grant.access {
                Access::List => AccessFs::ReadDir.into(),
                Access::Read => AccessFs::from_read(WANTED),
                Access::Use => AccessFs::from_read(WANTED) | AccessFs::WriteFile | AccessFs::Truncate,
                Access::Write => AccessFs::from_all(WANTED),
            };
            ruleset.add_rule(PathBeneath::new(&grant.handle, rights)).map(drop).map_err(io::Error::other)
        }

        pub fn spawn(self, mut command: Command) -> io::Result<Child> {
            let Some(ruleset) = self.0 else { return command.spawn() };
            let starter = std::thread::Builder::new().stack_size(128 << 10).spawn(move || {
                ruleset.restrict_self().map_err(io::Error::other)?;
                command.spawn()
            });
            starter?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::{Access, Child, Command, Grant, Path, fs, io};

    pub fn protects_files() -> bool {
        false
    }

    pub fn enforcement() -> &'static str {
        "scratch folder only"
    }

    impl Grant {
        pub fn open(path: &Path, access: Access) -> io::Result<Self> {
            Ok(Self { handle: fs::File::open(path)?, access })
        }
    }

    pub struct Rules;

    impl Rules {
        pub fn new() -> io::Result<Self> {
            Ok(Self)
        }

        pub fn allow(&mut self, _grant: &Grant) -> io::Result<()> {
            Ok(())
        }

        pub fn spawn(self, mut command: Command) -> io::Result<Child> {
            command.spawn()
        }
    }
}
