//! An error at the boundary: the code that the specification gives, and a sentence that says why.

use opencl_sys::{
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_VALUE,
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, cl_int,
};

use crate::devices::cpu::allocation::OutOfMemory;
use crate::devices::cpu::pool::PoolError;
use crate::runtime::graph::error::Failure;
use crate::runtime::transfer::BlockError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    pub sentence: Box<str>,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, sentence: impl std::fmt::Display) -> Self {
        Self { code, sentence: sentence.to_string().into() }
    }
}

/// `error!(CL_INVALID_VALUE, "size is {size}")`
macro_rules! error {
    ($code:expr, $($sentence:tt)+) => {
        $crate::api::ffi::error::Error::new($code, format_args!($($sentence)+))
    };
}

/// Returns an [`error!`].
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::api::ffi::error::error!($($error)+))
    };
}

/// Returns an [`error!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::api::ffi::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure, error};

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let code = match failure {
            Failure::User(status) => status,
            Failure::Dependency | Failure::Abandoned => {
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            }
            Failure::Resources(_) => CL_OUT_OF_RESOURCES,
        };
        Self::new(code, failure)
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        Self::new(CL_OUT_OF_RESOURCES, error)
    }
}

impl From<OutOfMemory> for Error {
    fn from(error: OutOfMemory) -> Self {
        Self::new(CL_MEM_OBJECT_ALLOCATION_FAILURE, error)
    }
}

impl From<BlockError> for Error {
    fn from(error: BlockError) -> Self {
        Self::new(CL_INVALID_VALUE, error)
    }
}
