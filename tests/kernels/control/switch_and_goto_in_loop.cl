// A switch that falls through, continues and jumps out, in a loop with bounds from the id.
//: launch k 130 local 13
//: uint data[N] = hash(i) -> walk(data[i], i % w)
//: let walk(v, n) = n > 3 * (i % w) ? ~v : choose((v & 3) == 3 ? v : uint(v * 5 + 1), n)
//: let choose(v, n) = arm(v, n, (v >> 4) % 7)
//: let arm(v, n, a) = a <= 1 ? walk(uint((v + 11 * (a == 0) ^ 0x5a5a) + 3), n + 1)
//:   : a == 2 ? walk(v, n + 1) : a < 5 ? walk(uint(v - n + 3), n + 1)
//:   : a == 5 && n > 12 ? v : walk(uint(v + 3), n + 2)
kernel void k(global uint *data) {
    int me = get_local_id(0);
    uint v = data[get_global_id(0)];
    for (int n = me; n <= 3 * me; n++) {
        if ((v & 3) == 3) goto choose;
        v = v * 5 + 1;
    choose:
        switch ((v >> 4) % 7) {
        case 0: v += 11;
        case 1: v ^= 0x5a5a; break;
        case 2: continue;
        default: v -= n; break;
        case 5: if (n > 12) goto done;
        case 6: n++;
        }
        v += 3;
    }
    v = ~v;
done:
    data[get_global_id(0)] = v;
}
