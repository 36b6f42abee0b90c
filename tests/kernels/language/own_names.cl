// A program's functions are its own, even where LLVM or a builtin means another by that name.
typedef struct { int v[200]; } block;

__attribute__((noinline)) int memcpy(int x) { return x + 1; }
__attribute__((noinline)) int memset(int x) { return 2 * x; }
int strlen(constant char *text) { return text[0]; }
float fmaf(float a, float b, float c) { return 7; }
__attribute__((overloadable)) float exp2(float x) { return -1; }

kernel void memmove(global int *out, global block *blocks) {
    int i = get_global_id(0), $this = 3;
    block zeros = {0};
    zeros.v[i] = i;
    blocks[i] = zeros;
    out[i] = memcpy(i) + memset(i) + strlen("a") + fmaf(1, 2, 3) + fma(i, 2.f, 1.f) + exp2(3.f)
             + pow(2.f, (float)$this) + 0.5f;
}
//: launch memmove 5
//: int out[N] = 0 -> 5 * i + 1 + 97 + 7 + 1 - 1 + 8
//: int blocks[200 * N] = 9 -> i % 200 == i / 200 ? i / 200 : 0
