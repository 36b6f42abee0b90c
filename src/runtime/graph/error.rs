//! Why a command did not complete.

use crate::devices::cpu::pool::PoolError;

/// Why an event ended without completing.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The application gave a user event this negative status.
    #[error("a user event was given the status {0}")]
    User(i32),
    /// The command did not run.
    #[error("an event in its wait list failed")]
    Dependency,
    /// Nothing can end the event any more.
    #[error("a user event was released before it was given a status")]
    Abandoned,
    /// The sentence says what could not be had, such as memory or compiled code.
    #[error("{0}")]
    Resources(String),
}

impl From<PoolError> for Failure {
    fn from(error: PoolError) -> Self {
        Self::Resources(error.to_string())
    }
}
