// Each lane leaves the loop at its own time, with its own components.
//: launch divergent 45
//: launch divergent 48 local 12
//: int out[N] = 0 -> sum(c, 0, 8, (c + 1) * (c + sum(k, 0, i % 5, (i + 3) * in[8 * (k * N + i) + c])))
//: int in[32 * N] = hash(i) % 100
kernel void divergent(global int *out, global const int8 *in) {
    int g = get_global_id(0);
    int8 sum = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    for (int k = 0; k < g % 5; k++) sum += in[k * get_global_size(0) + g] * (g + 3);
    sum *= (int8)(1, 2, 3, 4, 5, 6, 7, 8);
    out[g] = sum.s0 + sum.s1 + sum.s2 + sum.s3 + sum.s4 + sum.s5 + sum.s6 + sum.s7;
}

// The vectors are gathered, and the two arms of a branch meet in one.
//: launch joined 37
//: float out[4 * N] = 0 -> map[i / 4] % 2 ? in[4 * map[i / 4] + i % 4] + in[i] : 3 * in[i ^ 1]
//: float in[4 * N] = hash(i) % 64
//: int map[N] = hash(i) % N
kernel void joined(global float4 *out, global const float4 *in, global const int *map) {
    int g = get_global_id(0);
    float4 v = in[g];
    if (map[g] % 2) v += in[map[g]]; else v = 3 * v.yxwz;
    out[g] = v;
}

// One component of a vector serves all those of another, and a comparison chooses between them.
//: launch outer 9x6 local 9x2
//: let product(j) = a[j / 8 * 4 + j / 4 % 2] * b[j / 8 % W * 4 + j % 4]
//: int out[8 * N] = 0 -> product(i) > 500 ? product(i) : b[i / 8 % W * 4 + i % 4]
//: int a[4 * N] = hash(i) % 50
//: int b[4 * W] = hash(i + 7) % 50
kernel void outer(global int4 *out, global const int4 *a, global const int4 *b) {
    int x = get_global_id(0), g = get_global_id(1) * get_global_size(0) + x;
    int4 left = a[g], right = b[x], first = left.x * right, second = left.y * right;
    out[2 * g] = first > 500 ? first : right;
    out[2 * g + 1] = second > 500 ? second : right;
}

// A component is used before the others have been computed.
//: launch early 33
//: int out[2 * N] = 0 -> a[i] + b[i]
//: int first[N] = 0 -> (a[2 * i] + b[2 * i]) * 7 % 11
//: int a[2 * N] = hash(i) % 1000
//: int b[2 * N] = hash(i + 1) % 1000
kernel void early(global int2 *out, global int *first, global const int2 *a, global const int2 *b) {
    int g = get_global_id(0);
    int2 p = a[g], q = b[g];
    int x = p.x + q.x, remainder = x * 7 % 11, y = p.y + q.y;
    out[g] = (int2)(x, y);
    first[g] = remainder;
}
