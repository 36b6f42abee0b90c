//! Lets tests reach the built driver as an application does, through the system's ICD loader.
//!
//! The driver under test is the one that `cargo build` left beside the test, so build first:
//! `cargo build --release && cargo test --release`.
//!
//! ```ignore
//! #[test]
//! fn doubles() {
//!     let cl = Session::new();
//!     let data = cl.buffer(&[1, 2, 3]);
//!     let kernel = cl.kernel("kernel void k(global int *p) { p[get_global_id(0)] *= 2; }", "");
//!     cl.launch(&kernel, &[&data], &[3], None);
//!     assert_eq!(cl.read(&data), [2, 4, 6]);
//! }
//!
//! #[test]
//! fn one_thread() {
//!     in_child(&[("FERROCL_THREADS", "1")], || {
//!         assert_eq!(device().max_compute_units().unwrap(), 1);
//!     });
//! }
//! ```

mod child;
mod driver;
mod session;

pub use child::{Rerun, in_child, step};
pub use driver::{built, command, device, platform, repository};
/// The raw C API, for tests of arguments that the wrappers cannot express.
pub use opencl_sys as sys;
pub use opencl3;
pub use session::{Argument, Local, Session, Value};
