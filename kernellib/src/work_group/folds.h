/* Reductions and scans of a work-group. Work-items leave their values in the group's scratch
   memory, and one of them folds these in a fixed order.

   The next collective reuses the scratch at once. So before its first barrier a collective touches
   only the values, and after its last barrier only the result. */
#pragma once
#include "group.h"

#define RESULT(T) (*(local T *)__ferrocl_group_scratch())
#define VALUES(T) ((local T *)((local char *)__ferrocl_group_scratch() + 64))

/* On integers, a partial result may overflow where the whole does not. */
#define WRAPPING(a, operator, b) ((__typeof__(b))((ulong)(a) operator (ulong)(b)))

/* Independent chains, which hide the latency of a floating-point operation. */
#define CHAINS 8

#define REDUCE(T, name, COMBINE, identity)                                                         \
    BUILTIN T work_group_reduce_##name(T x) {                                                      \
        local T *values = VALUES(T);                                                               \
        values[__ferrocl_local_linear_id()] = x;                                                   \
        __ferrocl_barrier();                                                                       \
        if (is_leader()) {                                                                         \
            size_t count = group_size(), whole = count & -CHAINS;                                  \
            T chain[CHAINS];                                                                       \
            _Pragma("unroll") for (int c = 0; c < CHAINS; c++) chain[c] = identity;                \
            _Pragma("nounroll") for (size_t i = 0; i < whole; i += CHAINS) {                       \
                _Pragma("unroll") for (int c = 0; c < CHAINS; c++) {                               \
                    chain[c] = COMBINE(values[i + c], chain[c]);                                   \
                }                                                                                  \
            }                                                                                      \
            _Pragma("unroll") for (int c = CHAINS - 1; c > 0; c--) {                               \
                chain[(c - 1) / 2] = COMBINE(chain[c], chain[(c - 1) / 2]);                        \
            }                                                                                      \
            _Pragma("nounroll") for (size_t i = whole; i < count; i++) {                           \
                chain[0] = COMBINE(values[i], chain[0]);                                           \
            }                                                                                      \
            RESULT(T) = chain[0];                                                                  \
        }                                                                                          \
        __ferrocl_barrier();                                                                       \
        return RESULT(T);                                                                          \
    }

/* `kept` is `before` or `total`: the fold without or with the work-item's own value. */
#define SCAN(T, name, COMBINE, identity, kept)                                                     \
    BUILTIN T work_group_scan_##name(T x) {                                                        \
        local T *values = VALUES(T);                                                               \
        values[__ferrocl_local_linear_id()] = x;                                                   \
        __ferrocl_barrier();                                                                       \
        if (is_leader()) {                                                                         \
            T total = identity;                                                                    \
            _Pragma("nounroll") for (size_t i = 0, count = group_size(); i < count; i++) {         \
                T before = total;                                                                  \
                total = COMBINE(values[i], before);                                                \
                values[i] = kept;                                                                  \
            }                                                                                      \
        }                                                                                          \
        __ferrocl_barrier();                                                                       \
        T result = values[__ferrocl_local_linear_id()];                                            \
        __ferrocl_barrier();                                                                       \
        return result;                                                                             \
    }

#define FOLDS(T, name, COMBINE, identity)                                                          \
    REDUCE(T, name, COMBINE, identity)                                                             \
    SCAN(T, inclusive_##name, COMBINE, identity, total)                                            \
    SCAN(T, exclusive_##name, COMBINE, identity, before)
