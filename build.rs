//! Link settings of the driver library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libferrocl.so");
    // Worker threads and the fork handler outlive a loader's `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // glibc registers a thread-local's destructor under the loader lock, which a thread in a
    // plugin's constructor holds while it waits for the driver's threads. With this weak symbol
    // left undefined, Rust's standard library uses a key of the thread library instead.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=__cxa_thread_atexit_impl");
}
