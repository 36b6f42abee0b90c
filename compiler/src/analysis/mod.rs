//! Facts about a function. Nothing here changes it.

pub mod arguments;
pub mod bundles;
pub mod divergence;
pub mod induction;
pub mod locality;
pub mod lock_step;
mod packet;
pub mod polling;
pub mod provenance;
pub mod sets;
mod shapes;
pub mod work;

pub use packet::{Order, Packet};
pub use shapes::{Scope, Shape, Shapes, Stride};
