"""Scores a batch of samples against one set of weights, with the samples in two layouts.

`ferrocl profile -- python3 slow_columns.py` shows why the first is slow, and `--by-feature` is the
cure. It needs pyopencl and numpy.
"""

import sys
import time

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void score(global const float *samples, constant float *weights, global float *scores,
                  int sample_step, int feature_step, int features) {
    int sample = get_global_id(0);
    float sum = 0;
    for (int feature = 0; feature < features; feature++) {
        float value = samples[sample * sample_step + feature * feature_step];
        sum += weights[feature] * value;
    }
    scores[sample] = 1 / (1 + exp(-sum));
}

kernel void decide(global const float *scores, global uchar *verdicts) {
    verdicts[get_global_id(0)] = scores[get_global_id(0)] > 0.5f;
}
"""
SAMPLES, FEATURES, ROUNDS = 8000, 48, 30000


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    score, decide = cl.Kernel(program, "score"), cl.Kernel(program, "decide")

    random = np.random.default_rng(1)
    samples = random.standard_normal((SAMPLES, FEATURES), np.float32)
    weights = random.standard_normal(FEATURES, np.float32)
    laid_out, steps = (
        (samples.T, (1, SAMPLES)) if "--by-feature" in sys.argv else (samples, (FEATURES, 1))
    )
    inputs = [
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(it))
        for it in (laid_out, weights)
    ]
    scores, verdicts = (cl.Buffer(context, 0, size * SAMPLES) for size in (4, 1))
    score.set_args(*inputs, scores, *np.array([*steps, FEATURES], np.int32))
    decide.set_args(scores, verdicts)

    start = time.perf_counter()
    for _ in range(ROUNDS):
        for kernel in score, decide:
            cl.enqueue_nd_range_kernel(queue, kernel, (SAMPLES,), None)
    result = np.empty(SAMPLES, np.uint8)
    cl.enqueue_copy(queue, result, verdicts)
    elapsed = time.perf_counter() - start
    assert np.mean(result == (samples @ weights > 0)) > 0.999
    print(f"{result.sum()} of {SAMPLES} samples pass, in {elapsed:.2f} s")


if __name__ == "__main__":
    main()
