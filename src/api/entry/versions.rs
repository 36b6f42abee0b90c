//! Versions and lists of names, in the forms that queries give them.

use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_name_version, cl_version};

use crate::devices::features::{self, Capability, Version};

pub const DRIVER: &str = env!("CARGO_PKG_VERSION");

pub fn opencl() -> String {
    let [major, minor, _] = features::OPENCL;
    format!("OpenCL {major}.{minor} ferrocl {DRIVER}")
}

/// Only the embedded profile may lack a compiler.
pub fn profile(has_compiler: bool) -> &'static str {
    if has_compiler { "FULL_PROFILE" } else { "EMBEDDED_PROFILE" }
}

pub fn pack([major, minor, patch]: Version) -> cl_version {
    major << 22 | minor << 12 | patch
}

pub fn named(text: &str, version: Version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name[..text.len()].copy_from_slice(text.as_bytes());
    cl_name_version { version: pack(version), name }
}

pub fn names_and_versions<'a>(list: impl Iterator<Item = &'a Capability>) -> Vec<cl_name_version> {
    list.map(|capability| named(capability.name, capability.version)).collect()
}

pub fn names<'a>(list: impl Iterator<Item = &'a Capability>) -> String {
    list.map(|capability| capability.name).collect::<Vec<_>>().join(" ")
}
