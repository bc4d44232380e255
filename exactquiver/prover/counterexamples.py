"""The search for small rational matrices that satisfy the hypotheses and not the goal.

The unknowns get their values one at a time. Hypotheses that are linear in the next unknown are solved for it, and the
others are left to the luck of structured candidates.
"""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import count
from random import Random
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq_mat

from exactquiver.prover.candidates import candidate
from exactquiver.prover.equations import Equation, parts, unknowns
from exactquiver.prover.instances import Instance, to_sympy
from exactquiver.prover.language import Question
from exactquiver.prover.rewriting import Budgeted, Exhausted

# These bounds keep one trial short. They can lose a counterexample, but can't make a false one.
LARGEST_SIZE = 128
LARGEST_SIZE_SYMBOL = 12
_MOST_ENTRIES_SOLVED_FOR = 100
_TRIES_FOR_ONE_UNKNOWN = 8
_WORK_FOR_A_REGULAR_WITNESS = 300  # about ten small trials, in most of which a false identity fails


class Found(NamedTuple):
    """The `witness` has the `values` of the unknowns, the `goal` that fails there, and its `left` and `right` sides.

    `singular` has the scalars that are zero there, and the square matrices that have no inverse.
    """

    witness: dict[str, Any]
    singular: list[sp.Expr]


class Counterexamples(Budgeted):
    """A seeded search, which goes on from where it stopped each time it is given a budget.

    `sized` is whether it has met sizes that it can try, and `satisfiable` whether it has met values that satisfy the
    hypotheses and at which every inverse exists.
    """

    def __init__(self, question: Question) -> None:
        plain = (
            "name",
            "number",
            "zero",
            "identity",
            "sum",
            "negative",
            "transpose",
            "product",
            "power",
            "inv",
            "blocks",
        )
        usable = not question.is_text and all(r.op == "=" for r in question.goals + question.given)
        usable &= all(t.op in plain or (t.op in ("tr", "det") and t.parts[0].is_scalar) for t in question.walk())
        goals, given = (
            [Equation(r.left.source, r.right.source) for r in part if usable]
            for part in (question.goals, question.given)
        )
        self.goals, self.given = goals, {equation: set(unknowns([equation])) for equation in given}
        self.mentions: dict[sp.Expr, list[Equation]] = {}
        for equation, needs in self.given.items():
            for unknown in needs:
                self.mentions.setdefault(unknown, []).append(equation)
        sides = sp.Basic(*(side for equation in (*goals, *given) for side in equation))
        leaves = sides.atoms(sp.MatrixSymbol, sp.Identity, sp.ZeroMatrix)
        self.sizes = {size for leaf in leaves for size in leaf.shape}
        self.symbols = unknowns([*goals, *given])
        in_sizes = sp.Basic(*self.sizes).atoms(sp.Symbol)
        self.size_symbols = [symbol for symbol in self.symbols if symbol in in_sizes]
        tried = range(1, LARGEST_SIZE_SYMBOL + 1)
        self.allowed = [[k for k in tried if _allows(n, sp.Integer(k))] for n in self.size_symbols]
        self.allowed += [[]] * (not usable)
        self.sized = self.satisfiable = False
        self.invertible: dict[sp.Expr, bool] = {}
        self.random, self.trials, self.budget = Random(0), count(), 0

    def find(self, budget: int, until_satisfiable: bool = False) -> Found | None:
        """A counterexample, unless the budget runs out first.

        One in which no unknown is singular is preferred, as it stands even if SymPy has cancelled an inverse.
        """
        self.budget, found = budget, None
        with suppress(Exhausted):
            while all(self.allowed) and not (until_satisfiable and self.satisfiable):
                with suppress(ZeroDivisionError):
                    if (instance := self._instance(next(self.trials))) and (failure := self._failure(instance)):
                        singular = [x for x, value in instance.values.items() if _is_singular(value)]
                        if not (singular and found):
                            found = Found(self._witness(instance, failure), singular)
                        if not singular:
                            break
                        self.budget = min(self.budget, _WORK_FOR_A_REGULAR_WITNESS)
        return found

    def never_invertible(self) -> list[sp.Expr]:
        """The inverted expressions that were singular whenever they were evaluated, if no example has been met."""
        return [] if self.satisfiable else [base for base, ever in self.invertible.items() if not ever]

    def _failure(self, instance: Instance) -> Equation | None:
        # Every goal is evaluated, so that all the inverses in the question are known to exist.
        failures = [goal for goal in self.goals if not instance.satisfies(goal)]
        self.satisfiable = True
        return failures[0] if failures and all(map(instance.satisfies, self.given)) else None

    def _witness(self, instance: Instance, goal: Equation) -> dict[str, Any]:
        values = {symbol: to_sympy(instance.values[symbol], symbol) for symbol in self.symbols}
        left, right = (to_sympy(instance.value(side), side) for side in goal)
        return {"goal": sp.Eq(*goal, evaluate=False), "values": values, "left": left, "right": right}

    def _instance(self, trial: int) -> Instance | None:
        """Values that satisfy every hypothesis, or None if this trial has no luck."""
        self.spend(5 + len(self.sizes) + (len(self.symbols) + len(self.given)) // 16)
        reach = 2 if trial < 12 else self.random.choice((2, 3, 3, 4, 6))  # the smallest sizes first
        chosen = {n: self.random.choice(ks[:reach]) for n, ks in zip(self.size_symbols, self.allowed, strict=True)}
        numbers = {n: sp.Integer(k) for n, k in chosen.items()}
        sizes = {size: size.xreplace(numbers) for size in self.sizes}
        if not all(size.is_Integer and 0 < int(size) <= LARGEST_SIZE for size in sizes.values()):
            return None
        self.sized = True
        instance = Instance({size: int(k) for size, k in sizes.items()}, self.spend, self.invertible)
        instance.values.update({n: fmpq_mat(1, 1, [k]) for n, k in chosen.items()})
        if not all(instance.satisfies(h) for h, needs in self.given.items() if needs <= instance.values.keys()):
            return None
        rest = [symbol for symbol in self.symbols if symbol not in chosen]
        self.random.shuffle(rest)
        return instance if all(self._assign(instance, unknown) for unknown in rest) else None

    def _assign(self, instance: Instance, unknown: sp.Expr) -> bool:
        """Give an unknown a value that satisfies the hypotheses in which it is the last to get one."""
        rows, columns = instance.shape(unknown)
        due = [h for h in self.mentions.get(unknown, ()) if self._is_last(instance, unknown, h)]
        linear = [h for h in due if max(_degree(side, unknown) for side in h) <= 1]
        system = _system(instance, unknown, linear) if linear and rows * columns <= _MOST_ENTRIES_SOLVED_FOR else []
        if system is None:
            return False
        for _ in range(_TRIES_FOR_ONE_UNKNOWN):
            self.spend(4 + rows * columns // 4)
            value = instance.values[unknown] = _solution(system, candidate(self.random, rows, columns))
            allowed = unknown.is_Matrix or _allows(unknown, to_sympy(value, unknown))
            with suppress(ZeroDivisionError):
                if allowed and all(map(instance.satisfies, due)):
                    return True
        return False

    def _is_last(self, instance: Instance, unknown: sp.Expr, hypothesis: Equation) -> bool:
        self.spend(len(self.given[hypothesis]) // 64)
        return all(other in instance.values or other == unknown for other in self.given[hypothesis])


def _is_singular(value: fmpq_mat) -> bool:
    return value.nrows() == value.ncols() and value.rank() < value.nrows()


def _allows(symbol: sp.Symbol, value: sp.Rational) -> bool:
    return all(getattr(value, f"is_{fact}", None) is truth for fact, truth in symbol.assumptions0.items())


def _degree(e: sp.Expr, unknown: sp.Expr) -> float:
    if e == unknown or isinstance(e, sp.MatrixSymbol):
        return e == unknown
    if isinstance(e, sp.Pow | sp.MatPow):
        degree = _degree(e.base, unknown)
        return degree and (degree * int(e.exp) if e.exp > 0 else math.inf)
    degrees = [_degree(part, unknown) for part in [part for line in parts(e) for part in line] or e.args]
    return sum(degrees) if isinstance(e, sp.Mul) else max(degrees, default=0)


def _system(instance: Instance, unknown: sp.Expr, equations: list[Equation]) -> list[tuple[int, list[Any]]] | None:
    """Linear equations in the entries of an unknown, as reduced rows with their pivots. None if they conflict."""
    rows, columns = instance.shape(unknown)
    size, gaps = rows * columns, []
    for k in range(size + 1):
        instance.values[unknown] = fmpq_mat(rows, columns, [int(i == k) for i in range(size)])
        gaps.append([entry for equation in equations for entry in instance.gap(equation).entries()])
    constant = gaps.pop()
    instance.spend(size * len(constant) // 8)
    slopes = [[a - b for a, b in zip(gap, constant, strict=True)] for gap in gaps]
    reduced, rank = fmpq_mat([*slopes, constant]).transpose().rref()
    system = [(next(k for k, entry in enumerate(row) if entry), row) for row in reduced.tolist()[:rank]]
    return None if any(pivot == size for pivot, _ in system) else system


def _solution(system: list[tuple[int, list[Any]]], start: fmpq_mat) -> fmpq_mat:
    """The solution that agrees with `start` in the free entries."""
    entries = start.entries()
    for pivot, row in system:
        entries[pivot] -= sum(a * x for a, x in zip(row, [*entries, 1], strict=True))
    return fmpq_mat(start.nrows(), start.ncols(), entries)
