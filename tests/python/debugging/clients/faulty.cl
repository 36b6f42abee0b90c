#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define ALL global int *out, constant int *table, local int *scratch

kernel void global_write(global int *out) { out[G + 1] = 1; }
kernel void global_read(global int *out) { out[G] = G == 0 ? out[G - 1] : 2; }
kernel void far_away(global int *out) { out[(long)G << 40] = 1; }
kernel void constant_argument(ALL) { out[G] = table[G]; }
constant int primes[4] = {2, 3, 5, 7};
kernel void constant_variable(global int *out) { out[G] = primes[G]; }
kernel void local_argument(ALL) { scratch[L + 1] = 1; }
kernel void local_variable(ALL) { local int a[8], b[16]; b[L] = 0; a[L] = 1; out[G] = b[L]; }
kernel void private_array(global int *out) { int a[4] = {0}; a[G] = 1; out[G] = a[0]; }
kernel void private_fixed_index(global int *out) { int a[4] = {0}; a[4] = 1; out[G] = a[0]; }
global int counters[2], others[64];
kernel void program_scope(global int *out) { others[G] = counters[G]; }
kernel void vector(global int *out) { if (G == 7) vstore4((int4)1, G, out + 1); }
kernel void atomic(global int *out) { atomic_inc(out + 2 * G); }
kernel void copy(ALL) { event_t e = async_work_group_copy(scratch, out, 17, 0); wait_group_events(1, &e); }
typedef struct { int n; global int *p; } This;
void set(This *this) { this->p[this->n] = 1; }
kernel void through_struct(global int *out) { This this = {G + 1, out}; set(&this); }
__attribute__((noinline)) void put(global int *p, int n) { p[n] = 1; }
kernel void not_inlined(global int *out) { put(out, G + 1); }
kernel void through_array(global int *out, global int *b) { global int *p[2] = {out, b}; p[G & 1][G] = 1; }
kernel void chosen(global int *out, global int *b) { (G & 1 ? b : out)[G] = 1; }
kernel void walking(global int *out) { if (G == 0) for (global int *p = out; p <= out + 32; p++) *p = 1; }
kernel void null(global int *out) { global int *p = G == 3 ? 0 : out; p[G] = 1; }
kernel void with_sub_groups(global int *out) { out[G + 1] = sub_group_reduce_add(1); }

kernel void half_barrier(global int *out) { if (L < 5) barrier(CLK_LOCAL_MEM_FENCE); out[G] = 1; }
kernel void early_return(global int *out) { if (G == 20) return; barrier(CLK_LOCAL_MEM_FENCE); }
kernel void two_barriers(global int *out) { if (L & 1) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE); }
kernel void uneven_loop(global int *out) { for (int i = 0; i < 1 + (L == 9); i++) barrier(CLK_LOCAL_MEM_FENCE); }

kernel void read_after_write(ALL) { scratch[L] = G; out[G] = L ? scratch[L - 1] : 0; }
kernel void write_after_read(ALL) { scratch[L] = G; barrier(CLK_LOCAL_MEM_FENCE); scratch[L] = L < 15 ? scratch[L + 1] : 0; }
kernel void two_writes(ALL) { scratch[3] = G; }
kernel void unguarded_counter(ALL) { if (L == 0) scratch[0] = 0; atomic_inc(scratch); }
