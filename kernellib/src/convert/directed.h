/* Directed rounding, as a correction of the result of rounding to nearest. */
#pragma once
#include "overloads.h"

/* `above` and `below` say how `nearest` compares with the exact value. Both have the same sign, and
   the next float away from zero has the next bit pattern. */
#define CORRECTIONS(T)                                                                             \
    HELPER bool is_negative(T x) { return BITCAST(SIGNED(T), x) < 0; }                             \
    HELPER T step_outward(T x, int steps) {                                                        \
        return BITCAST(T, (SIGNED(T))(BITCAST(SIGNED(T), x) + steps));                             \
    }                                                                                              \
    HELPER T correct(T nearest, bool above, bool below) { return nearest; }                        \
    HELPER T correct_rte(T nearest, bool above, bool below) { return nearest; }                    \
    HELPER T correct_rtz(T nearest, bool above, bool below) {                                      \
        return step_outward(nearest, -(is_negative(nearest) ? below : above));                     \
    }                                                                                              \
    HELPER T correct_rtp(T nearest, bool above, bool below) {                                      \
        return step_outward(nearest, is_negative(nearest) ? -below : below);                       \
    }                                                                                              \
    HELPER T correct_rtn(T nearest, bool above, bool below) {                                      \
        return step_outward(nearest, is_negative(nearest) ? above : -above);                       \
    }
EACH_FLOATING(CORRECTIONS)

/* Rounds toward zero and records a loss in the last bit, so that a second rounding to a narrower
   type gives what a single one would. */
HELPER float round_to_odd(double x) {
    float nearest = x;
    bool above = nearest > x, below = nearest < x;
    return as_float(as_int(correct_rtz(nearest, above, below)) | above | below);
}

/* Calls `F(type, suffix)` for each rounding mode. */
#define EACH_MODE(From, F) F(From, ) F(From, _rte) F(From, _rtz) F(From, _rtp) F(From, _rtn)
