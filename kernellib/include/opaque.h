/* Stand-ins for OpenCL C's opaque types, which are plain pointers once a front end is done.
   The compiler takes a pointer to `struct ocl_NAME` for the type that Clang mangles as `ocl_NAME`,
   with any access qualifier. */
#pragma once

typedef private struct ocl_event *Event;
typedef private struct ocl_reserveid *Reservation;
typedef private struct ocl_queue *Queue;
typedef private struct ocl_clkevent *DeviceEvent;
/* Its integer value is its `CLK_` bits. */
typedef constant struct ocl_sampler *Sampler;

typedef global struct ocl_image1d *Image1d;
typedef global struct ocl_image1d_buffer *Image1dBuffer;
typedef global struct ocl_image1d_array *Image1dArray;
typedef global struct ocl_image2d *Image2d;
typedef global struct ocl_image2d_array *Image2dArray;
typedef global struct ocl_image2d_depth *Image2dDepth;
typedef global struct ocl_image2d_array_depth *Image2dArrayDepth;
typedef global struct ocl_image3d *Image3d;
