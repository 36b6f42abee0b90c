//! The ferrocl OpenCL driver. `ARCHITECTURE.md` is the map.

pub mod devices;
