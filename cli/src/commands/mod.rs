pub mod cache;
pub mod compile;
pub mod completions;
pub mod doctor;
pub mod explain;
pub mod info;
pub mod manual;
pub mod run;
