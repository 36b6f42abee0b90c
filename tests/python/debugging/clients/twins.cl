/* Each kernel has one fault, and none with -DCLEAN. `fresh` was created without data. */
#ifdef CLEAN
#define EITHER(faulty, clean) clean
#else
#define EITHER(faulty, clean) faulty
#endif
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define ALL global int *out, global int *fresh, local int *scratch
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
typedef struct { char tag; int value; } Record;

kernel void global_branch(ALL) { EITHER(, fresh[G] = G;) if (fresh[G] * 2 > 3) out[G] = 1; }
kernel void global_address(ALL) { if (EITHER(G != 9, 1)) fresh[G] = 0; out[G + (fresh[G] & 1)] = 1; }
kernel void local_branch(ALL) { if (EITHER(L < 8, 1)) scratch[L] = L; barrier(LOCAL); if (scratch[15 - L] == 99) out[G] = 1; }
kernel void scalar(ALL) { int x; if (EITHER(G, 1)) x = out[G]; if (x) out[G] = 1; }
kernel void component(ALL) { int4 v; v.xy = out[G]; if (EITHER(v.z, v.y)) out[G] = 1; }
kernel void array(ALL) { int a[4]; for (int i = 0; i < EITHER(3, 4); i++) a[i] = i; if (a[G & 3] == 9) out[G] = 1; }
kernel void each_round(ALL) { for (int i = 0; i < 2; i++) { int a[4]; a[EITHER(i, 0)] = 0; if (a[out[G] - 7]) out[G] = 1; } }
kernel void chosen_pointer(ALL) { int a[2], b[2]; a[1] = 0; b[EITHER(0, 1)] = 0; int *p = G & 1 ? a : b; if (p[1]) out[G] = 1; }
kernel void passed_on(ALL) { scratch[L] = EITHER(fresh, out)[G] + 1; barrier(LOCAL); if (scratch[L ^ 1]) out[G] = 1; }
kernel void copied_struct(ALL) { Record a, b; a.tag = 1; EITHER(, a.value = 2;) b = a; if (b.value) out[G] = b.tag; }
kernel void counter(ALL) { int at = atomic_inc(EITHER(fresh, out)); if (at == 99) fresh[G] = 1; }

kernel void race_in_group(ALL) { fresh[G] = G + 1; EITHER(, barrier(GLOBAL);) out[G] = fresh[G ^ 1]; }
kernel void race_between_groups(ALL) { if (L == 0) out[EITHER(0, G)] = G; }
kernel void race_on_bytes(ALL) { ((global char *)out)[EITHER(G / 2, G)] = G + 8; }
kernel void race_with_atomic(ALL) { EITHER(if (G == 5) out[0] = 0;,) atomic_inc(out); }
kernel void global_fence(ALL) { fresh[G] = G + 1; barrier(EITHER(LOCAL, GLOBAL)); out[G] = fresh[G ^ 1]; }
kernel void local_fence(ALL) { scratch[L] = G; EITHER(, mem_fence(LOCAL);) barrier(GLOBAL); out[G] = scratch[L ^ 1]; }

#ifdef CLEAN
kernel void only_moved(ALL) { fresh[G] = fresh[G] * 2 + 1; out[G] = G ? 1 : 2; }
kernel void bit_field(ALL) { int word; word = (word & ~0xff) | G; if ((word & 0xff) == 99) out[G] = 1; }
kernel void through_integer(ALL) { int a[2]; *(private int *)(size_t)&a[1] = 1; if (a[1]) out[G] = 1; }
kernel void same_flag(ALL) { out[0] = 1; }
kernel void last_group(ALL) {
    if (L == 0) {
        fresh[get_group_id(0)] = G;
        mem_fence(GLOBAL);
        if (atomic_inc(out) == 8) out[1] = fresh[0] + fresh[1];
    }
}
#endif
