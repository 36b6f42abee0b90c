/* What the compiler itself implements. Every builtin is written on these, on plain OpenCL C and
   on LLVM's element-wise intrinsics. */
#pragma once

#define PRIMITIVE __attribute__((nothrow))
#define PURE_PRIMITIVE __attribute__((const, nothrow))

/* `dimension` is below 3. */
PURE_PRIMITIVE size_t __ferrocl_global_id(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_global_size(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_global_offset(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_local_id(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_local_size(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_enqueued_local_size(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_group_id(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_group_count(uint dimension);
PURE_PRIMITIVE size_t __ferrocl_local_linear_id(void);
PURE_PRIMITIVE uint __ferrocl_dimensions(void);

/* Whether the formats of the kernel's images are constants in this code. */
PURE_PRIMITIVE int __ferrocl_knows_formats(void);

PRIMITIVE void __ferrocl_barrier(void);

/* Eight bytes for each work-item of the group and 64 more, for collectives. */
PURE_PRIMITIVE local void *__ferrocl_group_scratch(void);

/* Whether an address, as an integer, lies in this group's local or private memory. */
PURE_PRIMITIVE int __ferrocl_is_local(size_t address);
PURE_PRIMITIVE int __ferrocl_is_private(size_t address);

/* 1 / x and 1 / sqrt(x), to 14 bits. Only where FERROCL_HAS_ESTIMATES. */
PURE_PRIMITIVE float __ferrocl_estimate_recip(float x);
PURE_PRIMITIVE float __ferrocl_estimate_rsqrt(float x);

/* `service` is a `ferrocl_abi::frame::Service`. */
PRIMITIVE long __ferrocl_host_call(uint service, const private void *data);
/* The service of device-side queues, whose data is a `ferrocl_abi::enqueue::Request`. */
PRIMITIVE long __ferrocl_device_request(const private void *request);

/* Sub-groups are runs of this many linear local ids, and run in lock step. At most 64. */
PURE_PRIMITIVE uint __ferrocl_sub_group_width(void);
/* A bit for each of the first 32 lanes that is active and whose `predicate` is not zero. */
PRIMITIVE uint __ferrocl_sub_group_ballot(int predicate);
/* Orders memory among the lanes. */
PRIMITIVE void __ferrocl_sub_group_barrier(void);

/* The `operation` of a fold. Signed and unsigned types share their primitives. */
#define FOLD_ADD 0
#define FOLD_MUL 1
#define FOLD_MIN 2 /* signed or floating point */
#define FOLD_MAX 3
#define FOLD_UMIN 4
#define FOLD_UMAX 5
#define FOLD_AND 6
#define FOLD_OR 7
#define FOLD_XOR 8

/* shuffle: `value` of lane `lane` modulo the width; unspecified if that lane is not active.
   reduce: the fold of the active lanes in each aligned run of `cluster` lanes. A `cluster` past
     the width means all lanes.
   scan: the fold of the active lanes before this one, and of this one if `inclusive`.
   `operation`, `cluster` and `inclusive` must be constants once callers are inlined. */
#define SUB_GROUP_PRIMITIVES(T)                                                                    \
    PRIMITIVE T __ferrocl_sub_group_shuffle_##T(T value, uint lane);                               \
    PRIMITIVE T __ferrocl_sub_group_reduce_##T(T value, uint operation, uint cluster);             \
    PRIMITIVE T __ferrocl_sub_group_scan_##T(T value, uint operation, uint inclusive);
SUB_GROUP_PRIMITIVES(char)
SUB_GROUP_PRIMITIVES(short)
SUB_GROUP_PRIMITIVES(int)
SUB_GROUP_PRIMITIVES(long)
SUB_GROUP_PRIMITIVES(half)
SUB_GROUP_PRIMITIVES(float)
SUB_GROUP_PRIMITIVES(double)
