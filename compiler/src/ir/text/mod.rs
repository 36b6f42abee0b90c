//! The IR as text, in both directions.
//!
//! ```text
//! function scale() {
//!     storage0 = private 64 align 4
//! b0:
//!     v0: ptr = offset.4.inbounds buffer.0:ptr, global_id.0:i32
//!     v1: f32 = load.shared v0
//!     v2: i1 = cmp.slt v1, 1.5:f32
//!     branch v2, b1(v1), b2
//! b1(v3: f32):
//!     store.shared v0, v3
//!     jump b2
//! b2:
//!     return
//! }
//! ```
//!
//! A leaf is written where it is used, with its type. Blocks and values are numbered in order, so
//! equal functions give equal text. What only serves reports, such as source lines, is at most a
//! comment, which starts with `;`.

mod parse;
mod print;
mod words;

pub use parse::parse;
pub use print::Printer;
