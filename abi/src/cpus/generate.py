#!/usr/bin/env python3
"""Writes table.rs, beside this script, from what Clang knows of each CPU."""

import re
import subprocess
from pathlib import Path

CLANG = "clang-22"

# The features that LLVM uses of its own accord. The rest need an intrinsic, and kernels have none.
FEATURES = {
    "x86_64": """
        sse2 sse3 ssse3 sse4.1 sse4.2 sse4a popcnt lzcnt movbe bmi bmi2 tbm avx avx2 f16c fma fma4
        xop gfni avxvnni avxifma avxneconvert avxvnniint8 avxvnniint16 avx512f avx512cd avx512bw
        avx512dq avx512vl avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512bitalg
        avx512vpopcntdq avx512bf16 avx512fp16 avx10.2 egpr
    """.split(),
    "aarch64": """
        neon lse rdm dotprod fullfp16 fp16fml rcpc jsconv complxnum sha3 i8mm bf16 sve sve2
    """.split(),
}


def clang(architecture: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [CLANG, f"--target={architecture}-unknown-linux-gnu", *arguments]
    return subprocess.run(
        command, input="void f(void) {}", capture_output=True, text=True, check=False
    )


def cpu_names(architecture: str) -> list[str]:
    listing = clang(architecture, "--print-supported-cpus").stderr
    return sorted(re.findall(r"^\t(\S+)$", listing, re.MULTILINE))


def features_of(architecture: str, name: str) -> list[str]:
    """Empty for a name that Clang refuses, such as that of a 32-bit CPU."""
    option = "-march" if architecture == "x86_64" else "-mcpu"
    ir = clang(architecture, f"{option}={name}", "-xc", "-S", "-emit-llvm", "-o-", "-").stdout
    enabled = re.findall(r'[",]\+([^",]+)', ir)
    return [feature for feature in FEATURES[architecture] if feature in enabled]


def table(architecture: str) -> str:
    """Gives each CPU's features as a mask, in which bit n stands for feature n."""
    known = FEATURES[architecture]
    rows = [
        f'        ("{name}", {sum(1 << known.index(feature) for feature in features):#x}),\n'
        for name in cpu_names(architecture)
        if (features := features_of(architecture, name))
    ]
    return (
        f"\npub static {architecture.upper()}: Table = Table {{\n    features: &[\n"
        + "".join(f'        "{feature}",\n' for feature in known)
        + f"    ],\n    cpus: &[\n{''.join(rows)}    ],\n}};\n"
    )


def main() -> None:
    head = "//! Written by `generate.py`. Do not edit.\n\nuse super::Table;\n"
    path = Path(__file__).with_name("table.rs")
    path.write_text(head + "".join(map(table, FEATURES)))
    subprocess.run(["rustfmt", path], check=True)


if __name__ == "__main__":
    main()
