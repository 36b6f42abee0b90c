/* Logarithms. */
#include "real.h"

#include "log.h"

BUILTIN real log(real x)
{
    log_argument parts = split(x);
    log_terms terms = expand_log(parts.mantissa, false);
    return mul_add(parts.exponent, (real)M_LN2, mul_add(terms.factor, terms.series, terms.leading));
}

BUILTIN real log2(real x)
{
    log_argument parts = split(x);
    log_terms terms = expand_log(parts.mantissa, false);
    real natural = mul_add(terms.factor, terms.series, terms.leading);
    return mul_add(natural, (real)M_LOG2E, parts.exponent);
}

BUILTIN real log10(real x)
{
    log_argument parts = split(x);
    log_terms terms = expand_log(parts.mantissa, true);
    real small = terms.factor * terms.series * (real)M_LOG10E;
    small = mul_add(parts.exponent, LOG10_2_PART1, small);
    return mul_add(parts.exponent, LOG10_2_PART0, mul_add(terms.leading, (real)M_LOG10E, small));
}

BUILTIN real log1p(real x) { return with_sign_of(log_of_one_plus(x, (real)0), x); }

#if IS_FLOAT
#include __FILE_NAME__
#endif
