//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use serde::{Deserialize, Serialize};

/// Options that were checked and split. Nothing in here passes through a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BuildOptions {
    /// One entry for each option, with its value joined on: `-DN=4`, `-Imy dir`, `-cl-std=CL3.0`.
    pub flags: Vec<String>,
}

impl BuildOptions {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}
