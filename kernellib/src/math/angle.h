/* Reduction of angles of ordinary size. */

/* x = quadrant * pi/2 + rest. Only the two lowest bits of `quadrant` mean anything. */
#define angle TYPED(angle)
typedef struct {
    real rest;
    bits quadrant;
} angle;

#define LARGEST_ORDINARY_ANGLE (FERROCL_HAS_FMA ? BY_PRECISION(0x1p20f, 0x1p40) : 0x1p20f)

/* The parts of pi/2 are all positive, which keeps the sign of a zero. */
HELPER angle reduce_ordinary(real x)
{
#if FERROCL_HAS_FMA
    real shifted = mul_add(x, (real)M_2_PI, ROUNDER), n = shifted - ROUNDER;
    real rest = mul_add(n, -HALF_PI_PART1, mul_add(n, -HALF_PI_PART0, x));
    return (angle){mul_add(n, -HALF_PI_PART2, rest), as_bits(shifted)};
#else
    /* Products with the short parts are exact in double. */
    double shifted = x * M_2_PI + 0x1.8p52, n = shifted - 0x1.8p52;
    double rest = x - n * SHORT_HALF_PI_PART0;
#if IS_FLOAT
    rest -= n * (SHORT_HALF_PI_PART1 + SHORT_HALF_PI_PART2);
#else
    rest = rest - n * SHORT_HALF_PI_PART1 - n * SHORT_HALF_PI_PART2 - n * SHORT_HALF_PI_PART3;
#endif
    return (angle){(real)rest, (bits)as_ulong(shifted)};
#endif
}

/* sin(quadrant * pi/2 + r), given the sine and cosine of r. */
HELPER real sine_in_quadrant(real sine, real cosine, bits quadrant)
{
    return flip_sign(quadrant & 1 ? cosine : sine, quadrant << (WIDTH - 2));
}

HELPER real cosine_in_quadrant(real sine, real cosine, bits quadrant)
{
    return flip_sign(quadrant & 1 ? sine : cosine, (quadrant + 1) << (WIDTH - 2));
}

/* tan(quadrant * pi/2 + r), given tan(r) as a fraction. */
HELPER real tangent_in_quadrant(real above, real below, bits quadrant)
{
    real quotient = (quadrant & 1 ? below : above) / (quadrant & 1 ? above : below);
    return flip_sign(quotient, quadrant << (WIDTH - 1));
}
