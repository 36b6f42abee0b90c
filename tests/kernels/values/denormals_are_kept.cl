//: launch k 40
//: uint small[N] = 0x00800000 + 4 * i -> 0x00200000 + i
kernel void k(global float *small) { small[get_global_id(0)] *= 0.25f; }
