/* A table-driven checksum of each work-item's own 64 bytes. */
kernel void lookup(global const uchar *in, constant uint *table, global uint *out)
{
    size_t i = get_global_id(0);
    uint sum = ~0u;
    for (int k = 0; k < 64; k++)
        sum = table[(sum ^ in[64 * i + k]) & 255] ^ sum >> 8;
    out[i] = sum;
}
