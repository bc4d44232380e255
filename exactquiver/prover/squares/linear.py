"""Sparse linear equations in the entries of symmetric matrices, solved exactly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from exactquiver.prover.rewriting import Budgeted

Entry = tuple[int, int, int]
"""The number of a matrix, a row, and a column that is not left of the diagonal."""

Row = dict[Entry, Fraction]
ONE: Entry = (-1, -1, -1)
"""The key of a row's constant term."""


class System:
    """Equations `row = 0`, held as a formula in the free entries for each of the other entries."""

    def __init__(self, search: Budgeted) -> None:
        self.search = search
        self.solved: dict[Entry, Row] = {}
        self.users: dict[Entry, set[Entry]] = defaultdict(set)  # the formulas in which a free entry may occur

    def formula(self, entry: Entry) -> Row:
        return self.solved[entry] if entry in self.solved else {entry: Fraction(1)}

    def extend(self, rows: Iterable[Row]) -> bool:
        """Add equations. False if they contradict the others."""
        for given in rows:
            row: Row = {}
            for entry, c in given.items():
                self._add(row, c, self.formula(entry))
            if list(row) == [ONE]:
                return False
            if row:
                # The least used entry keeps the formulas short.
                pivot = min((e for e in row if e != ONE), key=lambda e: (len(self.users[e]), e[1] != e[2]))
                scale = -row.pop(pivot)
                formula = self.solved[pivot] = {entry: c / scale for entry, c in row.items()}
                changed = [user for user in self.users.pop(pivot) if pivot in self.solved[user]]
                for user in changed:
                    self._add(self.solved[user], self.solved[user].pop(pivot), formula)
                for entry in formula:
                    self.users[entry].update(changed, [pivot])
        return True

    def values(self, free: Row) -> Row:
        """The entries that aren't zero, given those among the free ones."""
        known = {entry: c for entry, c in free.items() if c} | {ONE: Fraction(1)}
        self.search.spend(len(free) + sum(map(len, self.solved.values())) // 2)
        rest = {e: sum(c * known[f] for f, c in row.items() if f in known) for e, row in self.solved.items()}
        return known | {entry: Fraction(c) for entry, c in rest.items() if c}

    def _add(self, row: Row, factor: Fraction, other: Row) -> None:
        self.search.spend(1 + len(other))
        for entry, c in other.items():
            if total := row.get(entry, 0) + factor * c:
                row[entry] = total
            else:
                del row[entry]
