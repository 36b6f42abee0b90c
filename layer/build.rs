//! Link settings of the layer.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The exit handler outlives a loader's `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
