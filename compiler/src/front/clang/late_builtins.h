/* Builtins that Clang does not declare. `late_builtins.rs` defines `__declare_PREFIX` when a program
   calls an undeclared function whose name starts with PREFIX. Each macro here is reserved. */
#pragma clang system_header

#define __BUILTIN __attribute__((overloadable, convergent, nothrow))
#define __QUERY __attribute__((overloadable, const, nothrow))
#define __WIDTHS(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)
#define __SCALAR(F, T) F(T)
#define __NARROW(S, F) S(F, char) S(F, uchar) S(F, short) S(F, ushort)
#define __WIDE(S, F) S(F, int) S(F, uint) S(F, long) S(F, ulong)
#define __FLOATING(S, F) S(F, half) S(F, float) S(F, double)

#ifdef __declare_intel_sub_group_
#define __SHUFFLES(T)                                                                              \
    T __BUILTIN intel_sub_group_shuffle(T, uint);                                                  \
    T __BUILTIN intel_sub_group_shuffle_xor(T, uint);                                              \
    T __BUILTIN intel_sub_group_shuffle_down(T, T, uint);                                          \
    T __BUILTIN intel_sub_group_shuffle_up(T, T, uint);
__NARROW(__WIDTHS, __SHUFFLES) __WIDE(__WIDTHS, __SHUFFLES) __FLOATING(__WIDTHS, __SHUFFLES)

#define __BROADCAST(T) T __BUILTIN intel_sub_group_broadcast(T, uint);
__NARROW(__WIDTHS, __BROADCAST)

#define __FOLD(T, fold)                                                                            \
    T __BUILTIN intel_sub_group_##fold##_add(T);                                                   \
    T __BUILTIN intel_sub_group_##fold##_min(T);                                                   \
    T __BUILTIN intel_sub_group_##fold##_max(T);
#define __FOLDS(T) __FOLD(T, reduce) __FOLD(T, scan_inclusive) __FOLD(T, scan_exclusive)
__NARROW(__SCALAR, __FOLDS)

#if defined(__opencl_c_read_write_images)
#define __READ_WRITE(Block, suffix)                                                                \
    Block __BUILTIN intel_sub_group_block_read##suffix(__read_write image2d_t, int2);              \
    void __BUILTIN intel_sub_group_block_write##suffix(__read_write image2d_t, int2, Block);
#else
#define __READ_WRITE(Block, suffix)
#endif
#define __BLOCK(T, Block, suffix)                                                                  \
    Block __BUILTIN intel_sub_group_block_read##suffix(const __global T *);                        \
    Block __BUILTIN intel_sub_group_block_read##suffix(const __local T *);                         \
    Block __BUILTIN intel_sub_group_block_read##suffix(__read_only image2d_t, int2);               \
    void __BUILTIN intel_sub_group_block_write##suffix(__global T *, Block);                       \
    void __BUILTIN intel_sub_group_block_write##suffix(__local T *, Block);                        \
    void __BUILTIN intel_sub_group_block_write##suffix(__write_only image2d_t, int2, Block);       \
    void __BUILTIN intel_sub_group_block_prefetch##suffix(const __global T *);                     \
    __READ_WRITE(Block, suffix)
#define __BLOCKS(T, suffix)                                                                        \
    __BLOCK(T, T, suffix) __BLOCK(T, T##2, suffix##2) __BLOCK(T, T##4, suffix##4)                  \
    __BLOCK(T, T##8, suffix##8) __BLOCK(T, T##16, suffix##16)
__BLOCKS(uint, ) __BLOCKS(uchar, _uc) __BLOCKS(ushort, _us) __BLOCKS(uint, _ui) __BLOCKS(ulong, _ul)
#endif

#ifdef __declare_intel_convert_
#define __BFLOAT16(n)                                                                              \
    ushort##n __QUERY intel_convert_bfloat16##n##_as_ushort##n(float##n);                          \
    float##n __QUERY intel_convert_as_bfloat16##n##_float##n(ushort##n);
__BFLOAT16() __BFLOAT16(2) __BFLOAT16(3) __BFLOAT16(4) __BFLOAT16(8) __BFLOAT16(16)
#endif

#ifdef __declare_async_work_group_copy_
#define __BOX_COPIES(To, From)                                                                     \
    event_t __BUILTIN async_work_group_copy_2D2D(To void *, size_t, const From void *, size_t,     \
                                                 size_t, size_t, size_t, size_t, size_t, event_t); \
    event_t __BUILTIN async_work_group_copy_3D3D(To void *, size_t, const From void *, size_t,     \
                                                 size_t, size_t, size_t, size_t, size_t, size_t,   \
                                                 size_t, size_t, event_t);
__BOX_COPIES(__local, __global) __BOX_COPIES(__global, __local)
void __BUILTIN async_work_group_copy_fence(cl_mem_fence_flags);
#endif

#define __GROUP_FOLDS(T, name)                                                                     \
    T __BUILTIN work_group_reduce##name(T);                                                        \
    T __BUILTIN work_group_scan_inclusive##name(T);                                                \
    T __BUILTIN work_group_scan_exclusive##name(T);

#ifdef __declare_work_group_
#define __PRODUCTS(T) __GROUP_FOLDS(T, _mul)
#define __BITWISE(T) __GROUP_FOLDS(T, _and) __GROUP_FOLDS(T, _or) __GROUP_FOLDS(T, _xor)
__WIDE(__SCALAR, __PRODUCTS) __FLOATING(__SCALAR, __PRODUCTS) __WIDE(__SCALAR, __BITWISE)
__GROUP_FOLDS(int, _logical_and) __GROUP_FOLDS(int, _logical_or) __GROUP_FOLDS(int, _logical_xor)
#endif

/* The functions of OpenCL C 2.0 that need none of its types. */
#if !defined(__OPENCL_CPP_VERSION__) && __OPENCL_C_VERSION__ < 200

#ifdef __declare_work_group_
#define __COLLECTIVES(T)                                                                           \
    __GROUP_FOLDS(T, _add) __GROUP_FOLDS(T, _min) __GROUP_FOLDS(T, _max)                           \
    T __BUILTIN work_group_broadcast(T, size_t);                                                   \
    T __BUILTIN work_group_broadcast(T, size_t, size_t);                                           \
    T __BUILTIN work_group_broadcast(T, size_t, size_t, size_t);
__WIDE(__SCALAR, __COLLECTIVES) __FLOATING(__SCALAR, __COLLECTIVES)
int __BUILTIN work_group_all(int);
int __BUILTIN work_group_any(int);
#endif

#ifdef __declare_work_group_barrier
void __BUILTIN work_group_barrier(cl_mem_fence_flags);
#endif

#ifdef __declare_ctz
#define __CTZ(T) T __QUERY ctz(T);
__NARROW(__WIDTHS, __CTZ) __WIDE(__WIDTHS, __CTZ)
#endif

#ifdef __declare_get_global_linear_id
size_t __QUERY get_global_linear_id(void);
#endif

#ifdef __declare_get_local_linear_id
size_t __QUERY get_local_linear_id(void);
#endif

#ifdef __declare_get_enqueued_
size_t __QUERY get_enqueued_local_size(uint);
uint __QUERY get_enqueued_num_sub_groups(void);
#endif

#endif
