//! Declares the builtins that Clang does not know, for the programs that call them.
//!
//! Parsing their thousand overloads would slow every build, and would clash with programs that
//! define such a name themselves. So a build starts without them, and is done again with the
//! families that its errors name.

/// The name under which Clang reads [`TEXT`].
pub const PATH: &str = "/<ferrocl>/late_builtins.h";
/// The declarations, with a NUL after their end.
pub const TEXT: &str = concat!(include_str!("late_builtins.h"), "\0");

/// The families of builtins that a build declares, each as the start of their names.
#[derive(Default)]
pub struct Families(Vec<&'static str>);

impl Families {
    /// Adds the families that a failed build's `log` misses. Returns true if one of them is new.
    pub fn add_missing(&mut self, log: &str) -> bool {
        let known = self.0.len();
        for prefix in TEXT.lines().filter_map(|line| line.strip_prefix("#ifdef __declare_")) {
            let complaint = format!("use of undeclared identifier '{prefix}");
            if log.contains(&complaint) && !self.0.contains(&prefix) {
                self.0.push(prefix);
            }
        }
        self.0.len() > known
    }

    /// The arguments with which Clang declares them.
    pub fn arguments(&self) -> Vec<String> {
        let header = (!self.0.is_empty()).then(|| ["-include".into(), PATH.into()]);
        let macros = self.0.iter().map(|prefix| format!("-D__declare_{prefix}"));
        macros.chain(header.into_iter().flatten()).collect()
    }
}
