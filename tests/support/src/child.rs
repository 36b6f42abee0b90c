//! Runs the current test again in a new process, since the driver reads its variables only once.

use std::env;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

const STEP: &str = "FERROCL_TEST_STEP";

/// Runs `body` in a new process, with these variables and an empty cache. A test may call this
/// several times; each child runs the body of the first call, so give them all the same one.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    if step().is_some() {
        body();
        std::process::exit(0);
    }
    Rerun::new().run("body", variables);
}

/// The name of the step that this process is to take, or none in the test's first process.
pub fn step() -> Option<String> {
    env::var(STEP).ok()
}

/// Child processes of one test that share a cache folder, which starts empty.
///
/// ```text
/// match step().as_deref() {
///     None => {
///         let children = Rerun::new();
///         children.run("fill", &[]);
///         children.run("hit", &[("FERROCL_TIER", "quick")]);
///     }
///     Some("fill") => …,
///     Some(_) => …,
/// }
/// ```
pub struct Rerun {
    cache: TempDir,
}

impl Rerun {
    /// Children that share a new, empty cache.
    pub fn new() -> Self {
        Self { cache: TempDir::with_prefix("ferrocl-test-").expect("a temporary folder") }
    }

    /// The folder of that cache.
    pub fn cache(&self) -> &Path {
        self.cache.path()
    }

    /// The command that runs the calling test alone. Call it on the test's own thread.
    pub fn command(&self, step: &str) -> Command {
        let thread = std::thread::current();
        let test = thread.name().expect("the test harness names a thread after its test");
        let mut command = crate::command(env::current_exe().expect("own path"), self.cache());
        command.args([test, "--exact", "--nocapture", "--include-ignored"]).env(STEP, step);
        command
    }

    /// Takes one step, which must succeed.
    #[track_caller]
    pub fn run(&self, step: &str, variables: &[(&str, &str)]) -> Output {
        let output =
            self.command(step).envs(variables.iter().copied()).output().expect("a child starts");
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && stdout.contains("running 1 test"),
            "step {step} with {variables:?}: {}\n{stdout}{}",
            output.status,
            String::from_utf8_lossy(&output.stderr),
        );
        output
    }
}

impl Default for Rerun {
    fn default() -> Self {
        Self::new()
    }
}
