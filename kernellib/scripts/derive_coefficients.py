#!/usr/bin/env python3
"""Prints kernellib/src/math/coefficients.h. Needs mpmath, and takes about a minute."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from minimax import Problem, Real, round_to, solve
from mpmath import mp

mp.prec = 640

LOG_LOW, LOG_HIGH = mp.sqrt(0.5) - 1, mp.sqrt(2) - 1
# The largest s * s, for s = f / (2 + f).
LOG_SQUARE = (LOG_HIGH / (2 + LOG_HIGH)) ** 2
GAMMA_SHIFT = 4
STIRLING_START = 8


@dataclass(frozen=True)
class Precision:
    bits: int
    suffix: str

    def pick(self, for_float: Real, for_double: Real) -> Real:
        return for_float if self.bits == 24 else for_double

    def literal(self, value: Real) -> str:
        digits, exponent = float(round_to(self.bits, mp.mpf(value))).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT, DOUBLE = Precision(24, "f"), Precision(53, "")

# A name, what it approximates, and how.
Entry = tuple[str, str, Problem]


def power_problem(base: Real, terms: int) -> Problem:
    """Errors count double below 1, where a unit in the last place is half as large."""
    reach = 0.5001 / mp.log(base, 2)
    return Problem(
        lambda r: mp.power(base, r), -reach, reach, terms, lambda r: 1 + (r > 0), leading=[1]
    )


def exponentials(p: Precision) -> Iterator[Entry]:
    reach = 0.5001 * mp.ln2
    yield "exp_near_zero", "e^x", power_problem(mp.e, p.pick(6, 11))
    yield "exp2_near_zero", "2^x", power_problem(2, p.pick(6, 11))
    yield "exp2_near_zero_finely", "2^x", power_problem(2, p.pick(7, 12))
    yield "exp10_near_zero", "10^x", power_problem(10, p.pick(6, 12))
    yield (
        "expm1_tail",
        "(e^x - 1 - x) / x^2",
        Problem(lambda r: (mp.expm1(r) - r) / r**2, -reach, reach, p.pick(5, 10), lambda r: 1 / r),
    )
    yield (
        "sinh_tail",
        "(sinh(r) - r) / r^3 at x = r^2",
        Problem(
            lambda z: (mp.sinh(z**0.5) / z**0.5 - 1) / z, 0, reach**2, p.pick(2, 5), lambda z: 1 / z
        ),
    )
    yield (
        "cosh_tail",
        "(cosh(r) - 1) / r^2 at x = r^2",
        Problem(lambda z: (mp.cosh(z**0.5) - 1) / z, 0, reach**2, p.pick(3, 5), lambda z: 1 / z),
    )


def atanh_tail(z: Real) -> Real:
    return 2 * (mp.atanh(z**0.5) / z**0.5 - 1) / z


def logarithms(p: Precision) -> Iterator[Entry]:
    if p is FLOAT:
        for name, terms in ("log_tail", 8), ("log_tail_finely", 9):
            yield (
                name,
                "(log(1 + x) - x) / x^2",
                Problem(
                    lambda f: (mp.log1p(f) - f) / f**2,
                    LOG_LOW,
                    LOG_HIGH,
                    terms,
                    lambda f: mp.log1p(f) / f**2,
                ),
            )
        yield (
            "pow_log_tail",
            "2 (atanh(s) - s) / (s^3 log(2)) at x = s^2",
            Problem(lambda z: atanh_tail(z) / mp.ln2, 0, LOG_SQUARE, 3, lambda z: 2 / mp.ln2 / z),
        )
    else:
        yield (
            "log_tail",
            "2 (atanh(s) - s) / s^3 at x = s^2",
            Problem(atanh_tail, 0, LOG_SQUARE, 7, lambda z: 2 / z),
        )
        cubic = round_to(p.bits, 2 / mp.ln2 / 3)
        yield (
            "pow_log_tail",
            "2 (atanh(s) - s) / (s^3 log(2)) - POW_CUBIC at x = s^2",
            Problem(
                lambda z: atanh_tail(z) / mp.ln2 - cubic, 0, LOG_SQUARE, 8, lambda z: 2 / mp.ln2 / z
            ),
        )
    yield "inverse_cbrt_seed", "x^(-1/3)", Problem(lambda w: 1 / mp.cbrt(w), 0.35, 2.83, 6)


def sine_problem(reach: Real, terms: int) -> Problem:
    return Problem(lambda z: mp.sinc(z**0.5), 0, reach**2, terms, leading=[1])


def cosine_problem(reach: Real, terms: int) -> Problem:
    return Problem(lambda z: mp.cos(z**0.5), 0, reach**2, terms, leading=[1])


def circular(p: Precision) -> Iterator[Entry]:
    # The quadrant of a large argument comes from a rounded 2/pi, so the angle may overshoot.
    reach = mp.pi / 4 + p.pick(0.043, 0.001)
    yield "sin_ratio", "sin(r) / r at x = r^2", sine_problem(reach, p.pick(4, 7))
    yield "cos_near_zero", "cos(r) at x = r^2", cosine_problem(reach, p.pick(4, 7))
    yield (
        "tan_ratio",
        "tan(r) / r at x = r^2",
        Problem(
            lambda z: mp.tan(z**0.5) / z**0.5,
            0,
            reach**2,
            p.pick(2, 4),
            denominator_terms=p.pick(2, 4),
            leading=[1],
        ),
    )
    yield (
        "sinpi_ratio",
        "sin(pi r) / r at x = r^2",
        Problem(lambda z: mp.sinpi(z**0.5) / z**0.5, 0, 1 / 16, p.pick(4, 7)),
    )
    yield (
        "cospi_near_zero",
        "cos(pi r) at x = r^2",
        Problem(lambda z: mp.cospi(z**0.5), 0, 1 / 16, p.pick(4, 7), leading=[1]),
    )
    yield (
        "asin_tail",
        "(asin(s) - s) / s^3 at x = s^2",
        Problem(
            lambda z: (mp.asin(z**0.5) / z**0.5 - 1) / z, 0, 0.25, p.pick(5, 12), lambda z: 1 / z
        ),
    )
    yield (
        "atan_ratio",
        "atan(t) / t at x = t^2",
        Problem(lambda z: mp.atan(z**0.5) / z**0.5, 0, 1, p.pick(9, 20), leading=[1]),
    )


def erf_square_limit(p: Precision) -> Real:
    return p.pick(14.5, 35)


def erfc_limit(p: Precision) -> Real:
    return p.pick(10.25, 27.5)


def gamma_limit(p: Precision) -> Real:
    return p.pick(45, 190)


def stirling_rest(z: Real) -> Real:
    a = 1 / z**0.5
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def special(p: Precision) -> Iterator[Entry]:
    yield (
        "erf_ratio",
        "erf(a) / a at x = a^2",
        Problem(
            lambda z: mp.erf(z**0.5) / z**0.5,
            0,
            erf_square_limit(p),
            p.pick(6, 12),
            denominator_terms=p.pick(4, 12),
            knee=30,
        ),
    )
    yield (
        "erfc_ratio",
        "erfc(x) e^(x^2)",
        Problem(
            lambda a: mp.erfc(a) * mp.exp(a * a),
            0,
            erfc_limit(p),
            p.pick(4, 10),
            denominator_terms=p.pick(4, 10),
            leading=[1],
            knee=3,
        ),
    )
    yield (
        "gamma_ratio",
        "x! e^x / (x + GAMMA_SHIFT)^(x + 1/2)",
        Problem(
            lambda a: mp.gamma(a + 1) * mp.exp(a) / (a + GAMMA_SHIFT) ** (a + 0.5),
            0,
            gamma_limit(p),
            p.pick(4, 8),
            denominator_terms=p.pick(3, 7),
            knee=3,
        ),
    )
    yield (
        "lgamma_ratio",
        "log(x!) / (x (x - 1))",
        Problem(
            lambda a: mp.loggamma(a + 1) / (a * (a - 1)),
            0,
            STIRLING_START - 1,
            p.pick(5, 10),
            denominator_terms=p.pick(4, 9),
            knee=3,
        ),
    )
    yield (
        "stirling_tail",
        "a times what Stirling's formula lacks of lgamma(a), at x = a^-2",
        Problem(
            stirling_rest, 0, 1 / mp.mpf(STIRLING_START) ** 2, p.pick(2, 5), lambda z: 8 / z**0.5
        ),
    )


def rough() -> Iterator[Entry]:
    """For the `half_` and `native_` functions."""
    yield "exp2_roughly", "2^x", power_problem(2, 5)
    yield (
        "log2_ratio_roughly",
        "log2(1 + x) / x",
        Problem(lambda f: mp.log1p(f) / mp.ln2 / f, LOG_LOW, LOG_HIGH, 6),
    )
    yield "sin_ratio_roughly", "sin(r) / r at x = r^2", sine_problem(0.79, 3)
    yield "cos_roughly", "cos(r) at x = r^2", cosine_problem(0.79, 3)
    yield (
        "sin_ratio_of_turns",
        "sin(2 pi r) / r at x = r^2",
        Problem(
            lambda z: mp.sinpi(2 * z**0.5) / z**0.5, 0, 0.25, 6, lambda z: min(2 * mp.pi, z**-0.5)
        ),
    )
    yield (
        "cos_of_turns",
        "cos(2 pi r) at x = r^2",
        Problem(lambda z: mp.cospi(2 * z**0.5), 0, 0.25, 6, lambda z: 1, leading=[1]),
    )
    yield "rsqrt_correction", "x^(-1/2)", Problem(lambda w: 1 / w**0.5, 0.75, 27 / 32, 3)


def parts(value: Real, widths: list[int]) -> Iterator[Real]:
    """Positive numbers of the given widths in bits, whose sum approaches `value`."""
    for width in widths:
        unit = mp.ldexp(1, mp.frexp(value)[1] - width)
        part = mp.floor(value / unit) * unit
        yield part
        value -= part


def constants(p: Precision) -> Iterator[tuple[str, Real]]:
    short = [p.pick(15, 41), p.bits]
    for name, value, widths in (
        ("LN2", mp.ln2, short),
        ("LOG10_2", mp.log10(2), short),
        ("HALF_PI", mp.pi / 2, [p.bits] * 3),
        ("SHORT_HALF_PI", mp.pi / 2, p.pick([], [33, 33, 33, 53])),
    ):
        for index, part in enumerate(parts(value, widths)):
            yield f"{name}_PART{index}", part
    for name, value in ("LOG2E", 1 / mp.ln2), ("PI", mp.pi), ("INVERSE_PI", 1 / mp.pi):
        yield f"{name}_REST", value - round_to(p.bits, value)
    yield "ERF_SQUARE_LIMIT", erf_square_limit(p)
    yield "ERFC_LIMIT", erfc_limit(p)
    yield "GAMMA_LIMIT", gamma_limit(p)


def wrapped(text: str, indent: str = "    ") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def print_entry(p: Precision, name: str, meaning: str, problem: Problem) -> None:
    solution = solve(problem, p.bits)
    interval = f"[{float(problem.low):.4g}, {float(problem.high):.4g}]"
    print(wrapped(f"/* {meaning} on {interval}, within {float(solution.error):.1e} */", "   "))
    polynomials = {name: solution.numerator}
    if problem.denominator_terms:
        polynomials = {f"{name}_above": solution.numerator, f"{name}_below": solution.denominator}
    for label, coefficients in polynomials.items():
        print(wrapped(f"POLYNOMIAL({label}, {', '.join(map(p.literal, coefficients))})"))


def print_constants() -> None:
    floats = dict(constants(FLOAT))
    for name, value in constants(DOUBLE):
        text = DOUBLE.literal(value)
        if name in floats:
            text = f"BY_PRECISION({FLOAT.literal(floats[name])}, {text})"
        print(f"#define {name} {text}")
    print(f"#define POW_CUBIC {DOUBLE.literal(2 / mp.ln2 / 3)}")
    print(f"#define HALF_LOG_TWO_PI {DOUBLE.literal(mp.log(2 * mp.pi) / 2)}")
    print(f"#define GAMMA_SHIFT {GAMMA_SHIFT}")
    print(f"#define STIRLING_START {STIRLING_START}")
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(20)]
    print("/* 2/pi in base 2^64, from its integer part on. */")
    table = wrapped("#define TWO_OVER_PI_WORDS " + ", ".join(f"0x{word:016x}" for word in words))
    print(table.replace("\n", " \\\n"))


def main() -> None:
    print("/* Written by kernellib/scripts/derive_coefficients.py. Coefficients start at degree 0.")
    print("   Each error is scaled as the script says, mostly to the result of the builtin. */\n")
    print_constants()
    for p, directive in (FLOAT, "#if IS_FLOAT"), (DOUBLE, "#else"):
        print(f"\n{directive}")
        for family in exponentials(p), logarithms(p), circular(p), special(p), p.pick(rough(), ()):
            for entry in family:
                print_entry(p, *entry)
    print("#endif")


if __name__ == "__main__":
    main()
