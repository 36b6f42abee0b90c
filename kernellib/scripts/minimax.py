"""Near-minimax polynomials and rational functions whose coefficients are machine numbers.

Lawson's iteration turns weighted least squares into a minimax fit. Coefficients are then rounded
one at a time, lowest degree first, and the others are fitted again to absorb each rounding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mpmath import mp

Real = Any
Function = Callable[[Real], Real]

FIRST_STEPS = 30
STEPS_AFTER_ROUNDING = 3
NODES_PER_COEFFICIENT = 12


@dataclass(frozen=True)
class Problem:
    """Approximate `target` on `low..high`, so that |error| / `scale` is smallest."""

    target: Function
    low: Real
    high: Real
    terms: int
    # What an error is measured against; the target itself if absent.
    scale: Function | None = None
    # Terms of the denominator after its constant, which is 1.
    denominator_terms: int = 0
    # The first coefficients, where they are prescribed.
    leading: Sequence[Real] = ()
    # On a long interval, nodes are spread evenly in x / (x + knee).
    knee: Real | None = None


@dataclass(frozen=True)
class Solution:
    numerator: list[Real]
    denominator: list[Real]
    error: Real


def round_to(bits: int, value: Real) -> Real:
    with mp.workprec(bits):
        return +value


def nodes(problem: Problem, count: int) -> list[Real]:
    """Chebyshev nodes, which avoid the ends, where targets may be 0/0."""
    knee = problem.knee
    low, high = (x / (x + knee) if knee else x for x in map(mp.mpf, (problem.low, problem.high)))
    spread = [low + (high - low) * mp.sinpi(mp.mpf(i + 0.5) / count / 2) ** 2 for i in range(count)]
    return [knee * u / (1 - u) for u in spread] if knee else spread


def horner(coefficients: Sequence[Real], x: Real) -> Real:
    value = mp.zero
    for coefficient in reversed(coefficients):
        value = value * x + coefficient
    return value


class Fit:
    """The state of one iteration. Unknowns are the numerator's, then the denominator's."""

    def __init__(self, problem: Problem) -> None:
        self.terms = problem.terms
        count = problem.terms + problem.denominator_terms
        self.xs = nodes(problem, NODES_PER_COEFFICIENT * count)
        self.ys = [problem.target(x) for x in self.xs]
        self.scales = [abs(s) for s in (map(problem.scale, self.xs) if problem.scale else self.ys)]
        self.degrees = [*range(problem.terms), *range(1, problem.denominator_terms + 1)]
        self.columns = [
            [
                x**degree * (1 if k < self.terms else -y)
                for x, y in zip(self.xs, self.ys, strict=True)
            ]
            for k, degree in enumerate(self.degrees)
        ]
        self.values = [*problem.leading, *[mp.zero] * (count - len(problem.leading))]
        self.free = list(range(len(problem.leading), count))
        self.emphasis = [mp.one] * len(self.xs)

    def solution(self) -> Solution:
        denominator = [mp.one, *self.values[self.terms :]]
        return Solution(self.values[: self.terms], denominator, max(self.errors()))

    def denominators(self) -> list[Real]:
        return [horner([1, *self.values[self.terms :]], x) for x in self.xs]

    def errors(self) -> list[Real]:
        points = zip(self.xs, self.ys, self.denominators(), self.scales, strict=True)
        return [abs(horner(self.values[: self.terms], x) / q - y) / s for x, y, q, s in points]

    def least_squares(self) -> None:
        """Minimizes P - target * Q, divided by the last Q so that it tends to the true error."""
        weights = [
            e / (s * q) ** 2
            for e, s, q in zip(self.emphasis, self.scales, self.denominators(), strict=True)
        ]
        fixed = [k for k in range(len(self.values)) if k not in self.free]
        rest = [
            y - mp.fdot((self.values[k], self.columns[k][i]) for k in fixed)
            for i, y in enumerate(self.ys)
        ]
        weighted = [
            [w * c for w, c in zip(weights, self.columns[k], strict=True)] for k in self.free
        ]
        matrix = mp.matrix(len(self.free))
        for i, row in enumerate(weighted):
            for j in range(i + 1):
                matrix[i, j] = matrix[j, i] = mp.fdot(row, self.columns[self.free[j]])
        solved = mp.lu_solve(matrix, [mp.fdot(row, rest) for row in weighted])
        for k, value in zip(self.free, solved, strict=True):
            self.values[k] = value

    def improve(self, steps: int) -> None:
        for _ in range(steps):
            self.least_squares()
            errors = self.errors()
            worst = max(errors)
            # The floor keeps a node in play when the error's peaks move to it.
            self.emphasis = [
                e * (error / worst + 0.02) for e, error in zip(self.emphasis, errors, strict=True)
            ]


def solve(problem: Problem, bits: int) -> Solution:
    """The best fit found with coefficients of `bits` significant bits."""
    fit = Fit(problem)
    for _ in range(4 if problem.denominator_terms else 0):
        fit.least_squares()
    fit.improve(FIRST_STEPS)
    for k in sorted(fit.free, key=lambda k: fit.degrees[k]):
        fit.values[k] = round_to(bits, fit.values[k])
        fit.free.remove(k)
        if fit.free:
            fit.improve(STEPS_AFTER_ROUNDING)
    return fit.solution()
