#include "twice.h"
kernel void linked(global float *p) { p[1] = twice(p[7]); }