/* Sums and products together with their rounding errors. */

#define pair TYPED(pair)
typedef struct {
    real high, low;
} pair;

/* Exact if |a| >= |b| or a is 0. */
HELPER pair ordered_sum(real a, real b)
{
    real sum = a + b;
    return (pair){sum, a - sum + b};
}

HELPER pair exact_sum(real a, real b)
{
    real sum = a + b, from_b = sum - a;
    return (pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* The leading half of the digits and the rest. Masking cannot overflow. */
HELPER pair halves(real x)
{
    real high = as_real(as_bits(x) & (~(bits)0 << BY_PRECISION(12, 27)));
    return (pair){high, x - high};
}

/* Exact with FMA, and otherwise good to all but the last few bits of `low`. */
HELPER pair wide_product(real a, real b)
{
    real product = a * b;
#if FERROCL_HAS_FMA
    return (pair){product, mul_add(a, b, -product)};
#else
    pair x = halves(a), y = halves(b);
    return (pair){product, x.high * y.high - product + x.high * y.low + x.low * b};
#endif
}

/* a * b + c, accurate even where the two terms cancel. */
HELPER real cancelling_mul_add(real a, real b, real c)
{
#if FERROCL_HAS_FMA
    return mul_add(a, b, c);
#else
    pair product = wide_product(a, b);
    return product.high + c + product.low;
#endif
}

/* The sum, or if that is inexact its neighbour with an odd last digit. Rounding this to a format
   two or more bits narrower gives what rounding the exact sum would. */
HELPER real sum_rounded_to_odd(real a, real b)
{
    pair sum = exact_sum(a, b);
    bits overshot = (as_bits(sum.high) ^ as_bits(sum.low)) >> (WIDTH - 1);
    return magnitude(sum.low) > 0 ? as_real((as_bits(sum.high) - overshot) | 1) : sum.high;
}
