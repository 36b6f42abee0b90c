//! The ferrocl OpenCL driver. `ARCHITECTURE.md` is the map.
