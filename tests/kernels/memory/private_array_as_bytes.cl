// A private array that is read with another element size keeps its order in memory.
//: launch k 40
//: uchar out[N] = 0 -> (0x03020100 + 0x04040404 * (i % 12 / 4) + i) >> 8 * (i % 4)
kernel void k(global uchar *out) {
    uint g = get_global_id(0), words[3];
    for (int n = 0; n < 3; n++) words[n] = 0x03020100 + 0x04040404 * n + g;
    out[g] = ((uchar *)words)[g % 12];
}
