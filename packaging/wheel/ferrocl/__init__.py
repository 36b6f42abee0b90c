"""An OpenCL driver for CPUs. This folder is its prefix; programs use it through OpenCL."""
