"""Guards the speed of generated code without timing it, through `ferrocl explain`."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

Explain = Callable[..., dict]

PARAMETERS = "global float *out, global const float *in, global const int *map, int n"
IDS = "int x = get_global_id(0), y = get_global_id(1), l = get_local_id(0);"
SLOW_ACCESS = {"gather", "scatter", "checked-access", "serialized"}
DIVERGENCE = {"divergent-branch", "divergent-loop"}

# Bodies that need neither a mask nor an access for each lane.
STRAIGHT = {
    "streaming": "out[x] = in[x] * 2 + n;",
    "size_t index": "size_t g = get_global_id(0); out[g] += in[g + 1];",
    "rows": "out[y * n + x] = in[(y + 1) * n + x] + in[y * n + x + 1];",
    "uniform loop": """
        float sum = 0;
        for (int k = 0; k < n; k++) sum += in[k] * in[k * n + x];
        out[x] = sum;""",
    "uniform branch": "if (n > 3) out[x] = in[x]; else out[x + 1] = 0;",
    "source vectors": "((global float4 *)out)[x] = vload4(x, in) * (float4)(1, 2, 3, 4);",
    "interleaved pairs": "out[x] = in[2 * x] * in[2 * x + 1];",
    "simple builtins": "out[x] = sqrt(in[x]) + fmax(in[x], 1.0f) + clamp(map[x], 0, n);",
    "private array": """
        float a[40];
        for (int k = 0; k < n; k++) a[k] = in[k * 64 + x];
        out[x] = a[map[0]];""",
    "index across barrier": """
        local float tile[80];
        tile[l] = in[x];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[x] = tile[l + n];""",
}

# Bodies that need masks, but no access for each lane.
MASKED = {
    "builtin with a rare slow path": "out[x] = exp(in[x]);",
    "range guard": "if (x < n) out[x] = in[x];",
    "data-dependent store": "if (in[x] > 0) out[x] = in[x];",
    "data-dependent loop": "float v = in[x]; while (v < n) v = v * v + 2; out[x] = v;",
    "tree reduction": """
        local float part[64];
        part[l] = in[x];
        for (int s = n; s > 0; s >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < s) part[l] += part[l + s];
        }
        if (l == 0) out[get_group_id(0)] = part[0];""",
}


@pytest.fixture
def explain(ferrocl: Path, tmp_path: Path) -> Explain:
    """The report on a kernel whose body starts on line 3."""

    def run(body: str, *options: str, cpu: str = "avx2") -> dict:
        source = tmp_path / "k.cl"
        source.write_text(f"kernel void k({PARAMETERS}) {{\n{IDS}\n{body}\n}}\n")
        command = [ferrocl, "explain", "--json", "--cpu", cpu, source, *options]
        return json.loads(subprocess.check_output(command))["kernels"][0]

    return run


def kinds(report: dict) -> set[str]:
    return {remark["kind"] for remark in report["remarks"]}


@pytest.mark.parametrize("name", STRAIGHT)
def test_no_gather_and_no_mask(explain: Explain, name: str) -> None:
    report = explain(STRAIGHT[name], "--local", "64")
    assert report["width"] >= 8, report
    assert not kinds(report) & (SLOW_ACCESS | DIVERGENCE), report


@pytest.mark.parametrize("name", MASKED)
def test_no_gather(explain: Explain, name: str) -> None:
    report = explain(MASKED[name], "--local", "64")
    assert report["width"] >= 8, report
    assert not kinds(report) & SLOW_ACCESS, report


def test_remarks_name_their_lines(explain: Explain) -> None:
    body = """float v = in[map[x]];
        for (int k = 0; k < n; k++) v = v * sqrt(v) + 1;
        while (v < n) v = v * v + 2;
        out[map[x] + 1] = v;"""
    remarks = {(remark["line"], remark["kind"]) for remark in explain(body)["remarks"]}
    assert {(3, "gather"), (5, "divergent-loop"), (6, "scatter")} <= remarks
    assert not any(line == 4 for line, _ in remarks)


def test_short_rows_share_a_packet(explain: Explain) -> None:
    body = """float v = in[y * n + x] + l;
        for (int k = 0; k < n; k++) v = v * v + 1;
        out[y * n + x] = v;"""
    report = explain(body, "--local", "8x8")
    assert report["packet"][1] > 1 and not kinds(report) & SLOW_ACCESS, report


def test_width_follows_the_registers(ferrocl: Path, tmp_path: Path) -> None:
    for cpu, product in (
        ("sse2", r"\tmulps\t.*%xmm"),
        ("avx2", r"\tvfmadd\w+ps\t.*%ymm"),
        ("avx512", r"\tvfmadd\w+ps\t.*%zmm"),
        ("neon", r"\tfmla\tv\d+\.4s"),
    ):
        assert re.search(product, assembly_of(ferrocl, tmp_path, STRAIGHT["uniform loop"], cpu)), (
            cpu
        )


def test_a_scalar_kernel_has_a_reason(explain: Explain) -> None:
    report = explain("out[l] = in[0];", "--local", "1")
    assert report["width"] == 1 and report["scalar_because"]


def test_lanes_follow_the_dimension_with_adjacent_addresses(explain: Explain) -> None:
    report = explain("out[x * n + y] = 2 * in[x * n + y] + l;", "--local", "16x16")
    assert report["width"] > 1
    assert not kinds(report) & SLOW_ACCESS


def test_a_retry_loop_vectorizes_and_a_spin_lock_does_not(explain: Explain) -> None:
    word = "volatile global int *word = (global int *)out; float v = exp(sin(in[x]));"
    retry = "int old; do old = *word; while (atomic_cmpxchg(word, old, old + (int)v) != old);"
    lock = "while (atomic_cmpxchg(word, 0, 1)) {} out[1] += v; atomic_xchg(word, 0);"
    assert explain(f"{word} if (l == 0) {{ {retry} }} out[x + 1] = v;")["width"] > 1
    assert explain(f"{word} {lock}")["width"] == 1


def assembly_of(ferrocl: Path, folder: Path, body: str, cpu: str) -> str:
    source = folder / "k.cl"
    source.write_text(f"kernel void k({PARAMETERS}) {{\n{IDS}\n{body}\n}}\n")
    command = [ferrocl, "compile", "--cpu", cpu, "--emit", "asm", source]
    return subprocess.check_output(command, text=True)


def innermost_loops(ferrocl: Path, folder: Path, body: str) -> list[list[str]]:
    """The AVX2 instructions of each loop that has no branch but its own."""
    assembly = assembly_of(ferrocl, folder, body, "avx2")
    loops = re.finditer(r"^(\.LBB\w+):.*\n((?:\t[^j].*\n)+)\tj\w+\t\1$", assembly, re.MULTILINE)
    return [loop[2].splitlines() for loop in loops]


def test_a_sum_of_vectors_is_not_shuffled(ferrocl: Path, tmp_path: Path) -> None:
    body = """float8 sum = 0;
        for (int k = 0; k < n; k++) sum += vload8(k * n + x, in) * vload8(k * n + x, out);
        out[x] = dot(sum.lo, sum.hi);"""
    loops = innermost_loops(ferrocl, tmp_path, body)
    sums = [loop for loop in loops if any("vfmadd" in line for line in loop)]
    assert sums
    assert not any(re.search("shuf|perm|unpck|insert", line) for loop in sums for line in loop)


def test_wide_vectors_seldom_spill(ferrocl: Path, tmp_path: Path) -> None:
    steps = "a = mad(b, a, b); b = mad(a, b, a);" * 8
    body = f"""float16 a = vload16(0, in), b = x;
        for (int k = 0; k < n; k++) {{ {steps} }}
        vstore16(b, x, out);"""
    longest = max(innermost_loops(ferrocl, tmp_path, body), key=len)
    products = sum("vfmadd" in line for line in longest)
    assert products >= 256 and sum("rsp" in line for line in longest) < products / 2


def test_a_block_of_sums_stays_in_registers(ferrocl: Path, tmp_path: Path) -> None:
    body = """float sum[4][4] = {{0}};
        global const float *column = in + get_global_id(0);
        for (int k = 0; k < n; k++)
            for (int i = 0; i < 16; i++)
                sum[i / 4][i % 4] += in[k * 4 + i / 4] * column[k * n + i % 4 * 64];
        for (int i = 0; i < 16; i++) out[i * n + x] = sum[i / 4][i % 4];"""
    loops = innermost_loops(ferrocl, tmp_path, body)
    sums = [loop for loop in loops if any("vfmadd" in line for line in loop)]
    assert sums
    assert not any("rsp" in line and "ymm" in line for loop in sums for line in loop)


def test_local_atomics_do_not_extract_their_addresses(ferrocl: Path, tmp_path: Path) -> None:
    body = """local int bins[256];
        for (int k = 0; k < n; k++) atomic_inc(&bins[(map[k * n + x] * 77 + k) & 255]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[x] = bins[l];"""
    assembly = assembly_of(ferrocl, tmp_path, body, "avx512")
    assert "vpmulld" in assembly and "vpextr" not in assembly


def test_mask_registers_serve_source_vectors(ferrocl: Path, tmp_path: Path) -> None:
    body = "if (map[x] > 0) vstore4(vload4(x, in) * n, x, out);"
    assembly = assembly_of(ferrocl, tmp_path, body, "avx512")
    assert re.search(r"zmm\d+, .*\(.*\) \{%k\d\}", assembly) and "vextract" not in assembly


def test_masks_fit_their_registers(explain: Explain) -> None:
    body = """if (x < 1 || x >= n - 1) return;
        out[y * n + x] = in[y * n + x - 1] + in[y * n + x + 1] + in[y * n + x + n];"""
    assert explain(body, "--local", "64x4", cpu="avx512")["width"] in (16, 32)


def test_distro_mode_gives_the_code_of_native_mode(ferrocl: Path) -> None:
    source = Path(__file__).parents[2] / "benches/kernels/black_scholes.cl"
    command = [ferrocl, "compile", "--emit", "asm", source]
    distro, native = (
        subprocess.check_output(command, env=os.environ | {"FERROCL_CPU": mode})
        for mode in ("distro", "native")
    )
    assert distro == native
