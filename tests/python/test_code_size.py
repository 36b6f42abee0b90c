"""Guards compile times without timing them, through the sizes that `ferrocl passes` gives."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

Sizes = Callable[..., dict[str, int]]


@pytest.fixture
def sizes(ferrocl: Path, tmp_path: Path) -> Sizes:
    """The size after each pass; that of `link` is in bytes."""

    def run(text: str, *options: str) -> dict[str, int]:
        source = tmp_path / "k.cl"
        source.write_text(text)
        command = [ferrocl, "passes", "--json", "--verify", "--local", "256", source, *options]
        passes = json.loads(subprocess.check_output(command))["kernels"][0]["passes"]
        return {step["name"]: step["size"] for step in passes}

    return run


def test_printf_is_one_call(sizes: Sizes) -> None:
    checks = "".join(f'if (x == {n}) printf("{n}: %d %f\\n", i, 1.f * x);' for n in range(5))
    text = f"kernel void k(global int *a) {{ int i = get_global_id(0), x = a[i]++; {checks} }}"
    assert sizes(text, "--cpu", "avx2")["link"] < 20_000


def test_nested_loops_over_a_large_private_array_stay_loops(sizes: Sizes) -> None:
    text = """kernel void k(global uint *a) {
        uint id = get_global_id(0), v[250];
        for (int i = 0; i < 250; i++) v[i] = a[id + i];
        for (int i = 0; i < 250; i++)
            for (int j = 0; j < 250; j++) v[i] += v[j] >> 3;
        a[id] = v[249];
    }"""
    assert sizes(text, "--cpu", "avx2")["lift"] < 500


def test_a_heavy_loop_is_unrolled_only_for_an_array_that_fits_registers(sizes: Sizes) -> None:
    def size(element: str) -> int:
        rounds = "".join(f"x = (x ^ x >> {n % 13 + 1}) * {2 * n + 3};" for n in range(50))
        text = f"""kernel void k(global {element} *a) {{
            uint id = get_global_id(0), x = id;
            {element} v[16];
            for (int i = 0; i < 16; i++) v[i] = a[id + i];
            for (int i = 0; i < 16; i++) {{ {rounds} v[15 - i] += x; x += v[i].x; }}
            a[id] = v[3] + x;
        }}"""
        return sizes(text, "--cpu", "avx2")["lift"]

    assert size("uint8") < 1000 < 2000 < size("uint2")


def test_a_pack_of_three_holds_no_truths(ferrocl: Path, tmp_path: Path) -> None:
    source = tmp_path / "k.cl"
    source.write_text("""kernel void k(global double *p, global half *f) {
        vstore_half3(vload3(get_global_id(0), p), get_global_id(0), f); }""")
    command = [ferrocl, "passes", source, "--cpu", "avx512", "--print-after", "emit"]
    lengths = re.findall(r"fcmp \w+ <(\d+) x", subprocess.check_output(command, text=True))
    assert lengths and all(int(length) % 3 for length in lengths)


def test_barriers_under_conditions_cost_linear_size(sizes: Sizes) -> None:
    def size(count: int) -> int:
        step = "if (n > {0}) {{ t[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x += t[l ^ {0}]; }}"
        steps = "".join(map(step.format, range(count)))
        text = f"""kernel void k(global int *a, int n) {{
            local int t[256]; int l = get_local_id(0), x = a[l]; {steps} a[l] = x; }}"""
        return sizes(text, "--tier", "quick")["build-work-group"]

    assert size(100) < 13 * size(10)


def test_unrolled_retries_of_an_exchange_stay_small(sizes: Sizes) -> None:
    retry = "seen = atomic_cmpxchg(p, old, old * 3 + v); if (seen == old) return; old = seen;"
    adds = "".join(f"add(bins + (a[l] >> {n} & 255), {n});" for n in range(16))
    text = f"""
        void add(volatile local uint *p, uint v) {{
            uint old = *p, seen; {retry * 14} for (;;) {{ {retry} }} }}
        kernel void k(global uint *a) {{
            local uint bins[256]; int l = get_local_id(0); bins[l] = 0;
            barrier(CLK_LOCAL_MEM_FENCE); {adds} barrier(CLK_LOCAL_MEM_FENCE); a[l] = bins[l]; }}"""
    assert sizes(text, "--cpu", "avx2")["link"] < 40_000


def test_cranelift_makes_quick_code_and_llvm_what_it_cannot(sizes: Sizes) -> None:
    text = "kernel void k(global T *a) { a[get_global_id(0)] *= a[0]; }"
    assert "cranelift" in sizes(text, "--tier", "quick", "-DT=float")
    with_half = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + text
    assert "cranelift" not in sizes(with_half, "--tier", "quick", "-DT=half")


def test_only_an_optional_pass_can_be_skipped(sizes: Sizes) -> None:
    text = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }"
    assert "narrow-indices" not in sizes(text, "--skip", "narrow-indices")
    with pytest.raises(subprocess.CalledProcessError):
        sizes(text, "--skip", "lift")


def test_math_that_is_called_in_many_places_is_not_copied(sizes: Sizes) -> None:
    def size(count: int) -> int:
        rates = "".join(f"a[{k} * 256 + i] = exp({k + 1} * x);" for k in range(count))
        text = f"""kernel void k(global float *a) {{
            int i = get_global_id(0); float x = a[i]; {rates} }}"""
        return sizes(text, "--cpu", "avx2")["lift"]

    assert size(60) < size(20)


def test_a_long_loop_stays_in_spite_of_its_pragma(sizes: Sizes) -> None:
    text = """kernel void k(global float *a, int n) {
        int i = get_global_id(0);
        float x = a[i];
        #pragma unroll
        for (int k = 0; k < 40; k++) a[k * n + i] = exp(k * x);
    }"""
    assert sizes(text, "--cpu", "avx2")["lift"] < 100


def test_a_long_block_is_cut_into_pieces(sizes: Sizes) -> None:
    steps = "".join(f"x = x * x + {k};" for k in range(2000))
    text = f"kernel void k(global uint *a) {{ uint x = *a; {steps} a[get_global_id(0)] = x; }}"
    found = sizes(text, "--cpu", "avx2")
    assert found["split-blocks"] - found["vectorize-loops"] >= 2


def test_a_filter_for_any_format_decodes_in_one_place(sizes: Sizes) -> None:
    def size(coordinates: str) -> int:
        text = f"""kernel void k(read_only image2d_t image, sampler_t sampler, global float4 *a) {{
            int i = get_global_id(0);
            a[i] = read_imagef(image, sampler, ({coordinates})(i, 1)); }}"""
        return sizes(text, "--cpu", "avx2")["lift"]

    assert size("float2") < 3 * size("int2")
