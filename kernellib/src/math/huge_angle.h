/* Reduction of angles of any size, in integers. Needs angle.h.

   For x = mantissa * 2^e, the digits of 2/pi far above 2^-e add only whole turns to x * 2/pi, and
   those far below add too little to matter. So a window of them is enough. */

#if IS_FLOAT
static constant ulong two_over_pi[] = {TWO_OVER_PI_WORDS};

/* 64 digits, starting `position` digits into the table. */
HELPER ulong window(uint position)
{
    uint word = position / 64, shift = position % 64;
    return two_over_pi[word] << shift | two_over_pi[word + 1] >> 1 >> (63 - shift);
}

HELPER ulong high_product(ulong a, ulong b)
{
    ulong a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (uint)first;
    return a_high * b_high + (first >> 32) + (second >> 32);
}
#endif

/* `a` is at least 2^20. Infinity gives NaN. */
HELPER angle reduce_huge(real a)
{
    ulong mantissa = (as_bits(a) & MANTISSA_MASK) + MANTISSA_MASK + 1;
    uint position = (uint)(as_bits(a) >> MANTISSA_WIDTH) - BIAS - MANTISSA_WIDTH + 62;

    /* `high` has the quadrant in its top two bits, and below them the fraction of a quadrant. */
    ulong high = mantissa * window(position), middle = window(position + 64);
#if IS_FLOAT
    high += mantissa * (middle >> 32) >> 32;
    real rest = (real)((double)(long)(high << 2) * (M_PI_2 * 0x1p-64));
#else
    ulong carried = high_product(mantissa, window(position + 128));
    ulong low = mantissa * middle + carried;
    high += high_product(mantissa, middle) + (low < carried);
    /* Two exact pieces of 52 bits, and the remaining 22. */
    real fraction = (real)((long)(high << 2) >> 12) * 0x1p-52;
    pair sum = ordered_sum(fraction, (real)(long)((high & 0x3ff) << 42 | low >> 22) * 0x1p-104);
    real small = sum.low + (real)(long)(low & 0x3fffff) * 0x1p-126;
    real rest = mul_add(sum.high, M_PI_2, mul_add(sum.high, PI_REST / 2, small * M_PI_2));
#endif
    return (angle){rest + (a - a), (bits)((high + (1ul << 61)) >> 62)};
}
