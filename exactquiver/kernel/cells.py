"""Checks a certificate that two ReLU networks are one function, with the standard library alone.

A network is a list of neurons and a list of outputs. Each is a row of coefficients of 1, the inputs and the earlier
neurons, and a neuron's value is max(its row, 0). The proof goes through a tree of open cells, depth first. A cell is
where its walls are all positive, and the first cell has the one wall 1. Each step deals with one cell:

    "equal"                     the outputs' differences cancel there
    {"split": k}                neuron k is affine there: next comes the side where it is active, and then the other
    {"empty": {"0": "2", ...}}  the walls, counted from 0, times these positive numbers sum to 0, so it has no point

The cells leave out only finitely many hyperplanes. The networks are continuous, so they agree on those too.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from math import gcd, lcm
from typing import Any, NamedTuple

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.kernel.signature import table

CELLS_FORMAT, CELLS_VERSION = "exactquiver-cells", 1
Row = dict[int, int]
"""Coefficients other than 0, by place: 0 for the constant, then the inputs, then the neurons of both networks."""
Quotient = tuple[Row, int]
"""A row over a positive denominator."""


class Cell(NamedTuple):
    """The differences of the outputs on a cell, each up to a factor, and the neurons that they still depend on."""

    walls: tuple[Row, ...]
    neurons: dict[int, Quotient]
    gaps: list[Row]
    sides: dict[frozenset[tuple[int, int]], bool]
    """The row of each neuron that was split, and whether it is positive here."""

    def walls_of_side(self, neuron: int, active: bool) -> tuple[Row, ...]:
        row = self.neurons[neuron][0]
        return *self.walls, row if active else {place: -c for place, c in row.items()}


class Cells:
    """The cells of one statement, starting from the `whole` space, with a count of the work against a `limit`."""

    def __init__(self, statement: Any, limit: str = "CELL_WORK") -> None:
        self.limit = limit
        table(statement, "the statement", ("inputs", "networks"))
        self.inputs, networks, self.work = statement["inputs"], statement["networks"], 0
        if type(self.inputs) is not int or self.inputs < 0 or not isinstance(networks, list) or len(networks) != 2:
            raise Error("the statement must have a whole number of inputs and a list of two networks")
        neurons: dict[int, Quotient] = {}
        outputs = []
        for network in networks:
            table(network, "a network", ("neurons", "outputs"))
            if not all(isinstance(rows, list) for rows in network.values()):
                raise Error("a network's neurons and outputs must be lists of rows")
            before = len(neurons)
            for count, row in enumerate(network["neurons"]):
                neurons[1 + self.inputs + before + count] = self._row(row, count, before)
            outputs.append([self._row(row, len(neurons) - before, before) for row in network["outputs"]])
        if len(outputs[0]) != len(outputs[1]):
            raise Error("the two networks must have the same number of outputs")
        gaps = [self._sum([(1, ours), (-1, theirs)])[0] for ours, theirs in zip(*outputs, strict=True)]
        self.whole = self._simplified(Cell(({0: 1},), neurons, gaps, {}), {})

    def spend(self, operations: int, bits: int = 0) -> None:
        # Products and common divisors take time quadratic in the length, which matters from about 512 bits.
        self.work += operations * (1 + bits // 512) ** 2
        limits.require(self.limit, self.work, "Operations on the cells of two piecewise linear networks")

    def side(self, cell: Cell, neuron: int, active: bool) -> Cell:
        """The part of a cell where a neuron that is affine on it is active, or is not."""
        value = cell.neurons[neuron] if active else ({}, 1)
        sides = cell.sides | {frozenset(cell.neurons[neuron][0].items()): active}
        return self._simplified(cell._replace(walls=cell.walls_of_side(neuron, active), sides=sides), {neuron: value})

    def shown_empty(self, rows: tuple[Row, ...], multipliers: Any) -> bool:
        """Whether the multipliers show that no point has all these walls positive."""
        walls = {str(k): wall for k, wall in enumerate(rows)}
        terms = [(*self._number(text), k) for k, text in table(multipliers, "empty").items()]
        if not terms or not all(p > 0 and k in walls for p, _, k in terms):
            return False
        return not self._sum((p, (walls[k], q)) for p, q, k in terms)[0]

    def _number(self, text: Any) -> tuple[int, int]:
        if not (found := isinstance(text, str) and re.fullmatch(r"(-?[0-9]+)(?:/([1-9][0-9]*))?", text)):
            raise Error('each number must be a string such as "-3" or "2/5"')
        self.spend(1, 4 * len(text))
        return int(Decimal(found[1])), int(Decimal(found[2] or 1))  # int alone refuses long strings

    def _row(self, row: Any, earlier: int, offset: int) -> Quotient:
        if not isinstance(row, list) or len(row) != 1 + self.inputs + earlier:
            raise Error("each row must have a number for the constant, each input and each earlier neuron")
        numbers = ((k + offset * (k > self.inputs), *self._number(text)) for k, text in enumerate(row) if text != "0")
        return self._sum((p, ({place: 1}, q)) for place, p, q in numbers)

    def _sum(self, multiples: Iterable[tuple[int, Quotient]]) -> Quotient:
        terms, total = list(multiples), dict[int, int]()
        denominator = 1
        for q in {q for _, (_, q) in terms}:
            self.spend(1, denominator.bit_length())
            denominator = lcm(denominator, q)
        count = 0
        for factor, (row, q) in terms:
            factor, count = factor * (denominator // q), count + 2 + len(row)
            for place, c in row.items():
                total[place] = total.get(place, 0) + factor * c
        self.spend(count, max(map(int.bit_length, [denominator, *total.values()])))
        return {place: c for place, c in total.items() if c}, denominator

    def _simplified(self, cell: Cell, values: dict[int, Quotient]) -> Cell:
        """Put in the values of some neurons, merge neurons whose rows are proportional, and drop the unread ones."""

        def substituted(row: Row) -> Quotient:
            if values.keys().isdisjoint(row):
                return row, 1
            return self._sum((c, values.get(place) or ({place: 1}, 1)) for place, c in row.items())

        kept: dict[frozenset[tuple[int, int]], int] = {}
        for k, (given, divisor) in cell.neurons.items():
            if k in values:
                continue
            self.spend(5 + len(given))
            row, q = substituted(given)
            if not any(row):  # a constant
                values[k] = row if row.get(0, 0) > 0 else {}, q * divisor
                continue
            factor = gcd(*row.values()) * (1 if row[max(row)] > 0 else -1)
            unit = frozenset(row.items() if factor == 1 else ((place, c // factor) for place, c in row.items()))
            if unit in cell.sides:  # a wall of the cell, so its sign is known
                values[k] = row if cell.sides[unit] == (factor > 0) else {}, q * divisor
                continue
            first = kept.setdefault(unit, k)
            if (first, factor) != (k, q * divisor):
                # max(f·z, 0) is f·max(z, 0) if f > 0, and f·z - f·max(z, 0) if f < 0.
                values[k] = {**(row if factor < 0 else {}), first: abs(factor)}, q * divisor
        gaps = [gap for row in cell.gaps if (gap := substituted(row)[0])]
        read, neurons = set().union(*gaps), []
        for unit, k in reversed(kept.items()):
            if k in read:
                neurons.append((k, (row := dict(unit), 1)))
                read.update(row)
        return Cell(cell.walls, dict(reversed(neurons)), [_primitive(gap) for gap in gaps], cell.sides)


def _primitive(row: Row) -> Row:
    common = gcd(*row.values())
    return {place: c // common for place, c in row.items()}


def check_cells(certificate: Any) -> int:
    """On how many cells a certificate shows its two networks to be equal. Raises `Error` unless that is everywhere."""
    table(certificate, "the certificate", ("format", "version", "statement", "steps"))
    if certificate["format"] != CELLS_FORMAT or certificate["version"] not in (CELLS_VERSION, str(CELLS_VERSION)):
        raise Error(f"this release checks certificates of version {CELLS_VERSION}, not {certificate['version']!r}")
    cells, steps = Cells(certificate["statement"]), certificate["steps"]
    if not isinstance(steps, list):
        raise Error("the steps must be a list")
    waiting = [(cells.whole, 0, False)]  # a cell, or with a neuron one side of it
    for number, step in enumerate(steps, 1):
        if not waiting:
            raise Error(f"step {number} comes after the last cell")
        cell, k, active = waiting.pop()
        if isinstance(step, dict) and list(step) == ["empty"]:
            if not (k and cells.shown_empty(cell.walls_of_side(k, active), step["empty"])):
                raise Error(f"step {number}: the multipliers don't show that the cell is empty")
            continue
        cell = cells.side(cell, k, active) if k else cell
        if step != "equal":
            k = table(step, f"step {number}", ("split",))["split"]
            if type(k) is not int or k not in cell.neurons or max(cell.neurons[k][0]) > cells.inputs:
                raise Error(f"step {number}: there is no such neuron that is affine on the cell")
            waiting += [(cell, k, False), (cell, k, True)]
        elif cell.gaps:
            raise Error(f"step {number}: the outputs' differences don't cancel on the cell")
    if waiting:
        raise Error("the steps end before the last cell")
    return steps.count("equal")
