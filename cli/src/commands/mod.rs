//! The subcommands. Each module has its arguments as a struct, with a method `run`.

pub mod cache;
pub mod capture;
pub mod check;
pub mod compare;
pub mod compile;
pub mod completions;
pub mod doctor;
pub mod dump;
pub mod explain;
pub mod export;
pub mod info;
pub mod manual;
pub mod passes;
pub mod profile;
pub mod replay;
pub mod run;
pub mod trace;
pub mod verify;
