"""Checks a certificate that two ReLU networks are one function, with the standard library alone.

A network is a list of neurons and a list of outputs. Each is a row of coefficients of 1, the inputs and the earlier
neurons, and a neuron's value is max(its row, 0). The proof goes through a tree of open cells, depth first. A cell is
where its walls are all positive, and the first cell has the one wall 1. Each step deals with one cell:

    "equal"                     the outputs' differences cancel there
    {"split": k}                neuron k is affine there: next comes the side where it is active, and then the other
    {"empty": {"0": "2", ...}}  the walls, counted from 0, times these positive numbers sum to 0, so it has no point
    {"zero": [{"0": "2", ...}]} these rows, by place, are 0 there: next comes the cell with each as its one difference,
                                and then the cell itself, where each row gives the value of its last neuron

On each cell the checker first rewrites the neurons, which needs no step. Those with proportional rows merge, one whose
row has a plain sign is that row or 0, and one that is a function of a single linear form becomes a sum of its hinges.

The cells leave out only finitely many hyperplanes. The networks are continuous, so they agree on those too.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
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
Unit = frozenset[tuple[int, int]]
"""The items of a row that has no common factor, and whose last coefficient is positive."""


class Cell(NamedTuple):
    """The differences of the outputs on a cell, each up to a factor, and the neurons that they still depend on."""

    walls: tuple[Row, ...]
    neurons: dict[int, Quotient]
    gaps: list[Row]
    sides: dict[Unit, bool]
    """The row of each neuron that was split, and whether it is positive here."""

    def walls_of_side(self, neuron: int, active: bool) -> tuple[Row, ...]:
        row = self.neurons[neuron][0]
        return *self.walls, row if active else {place: -c for place, c in row.items()}

    def with_gaps(self, gaps: list[Row]) -> "Cell":
        """The cell with other differences, and without the neurons that these don't read."""
        read, neurons = set().union(*gaps), []
        for k, neuron in reversed(self.neurons.items()):
            if k in read:
                neurons.append((k, neuron))
                read.update(neuron[0])
        return Cell(self.walls, dict(reversed(neurons)), gaps, self.sides)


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
        gaps = [self.sum([(1, ours), (-1, theirs)])[0] for ours, theirs in zip(*outputs, strict=True)]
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

    def assuming(self, cell: Cell, relations: list[Row]) -> Cell:
        """The cell without the last neuron of each relation, given that these rows are 0 on it."""
        values = {}
        for row in relations:
            last = row[k := max(row)]
            values[k] = {place: -c if last > 0 else c for place, c in row.items() if place != k}, abs(last)
        return self._simplified(cell, values)

    def relations(self, cell: Cell, given: Any) -> list[Row]:
        self.spend(cell_size := 1 + self.inputs + len(cell.neurons))
        places = {str(place): place for place in (*range(1 + self.inputs), *cell.neurons)}
        if not isinstance(given, list) or not all(table(row, "a relation").keys() <= places.keys() for row in given):
            raise Error("the relations must be a list of rows in 1, the inputs and the cell's neurons")
        self.spend(len(given) * cell_size)
        terms = ([(places[key], *self._number(text)) for key, text in row.items()] for row in given)
        rows = [self.sum((p, ({place: 1}, q)) for place, p, q in row)[0] for row in terms]
        if not all(max(row, default=0) in cell.neurons for row in rows):
            raise Error("each relation must read a neuron")
        return rows

    def shown_empty(self, rows: tuple[Row, ...], multipliers: Any) -> bool:
        """Whether the multipliers show that no point has all these walls positive."""
        walls = {str(k): wall for k, wall in enumerate(rows)}
        terms = [(*self._number(text), k) for k, text in table(multipliers, "empty").items()]
        if not terms or not all(p > 0 and k in walls for p, _, k in terms):
            return False
        return not self.sum((p, (walls[k], q)) for p, q, k in terms)[0]

    def _number(self, text: Any) -> tuple[int, int]:
        if not (found := isinstance(text, str) and re.fullmatch(r"(-?[0-9]+)(?:/([1-9][0-9]*))?", text)):
            raise Error('each number must be a string such as "-3" or "2/5"')
        self.spend(1, 4 * len(text))
        return int(Decimal(found[1])), int(Decimal(found[2] or 1))  # int alone refuses long strings

    def _row(self, row: Any, earlier: int, offset: int) -> Quotient:
        if not isinstance(row, list) or len(row) != 1 + self.inputs + earlier:
            raise Error("each row must have a number for the constant, each input and each earlier neuron")
        numbers = ((k + offset * (k > self.inputs), *self._number(text)) for k, text in enumerate(row) if text != "0")
        return self.sum((p, ({place: 1}, q)) for place, p, q in numbers)

    def sum(self, multiples: Iterable[tuple[int, Quotient]]) -> Quotient:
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

    def _simplified(self, cell: Cell, known: dict[int, Quotient]) -> Cell:
        """Put in the values of some neurons, write the others by as few as possible, and drop the unread ones."""
        values: dict[int, Quotient] = {}

        def substituted(row: Row) -> Quotient:
            if values.keys().isdisjoint(row):
                return row, 1
            return self.sum((c, values.get(place) or ({place: 1}, 1)) for place, c in row.items())

        basis = _Basis(self, cell.sides)
        for k, (given, divisor) in (cell.neurons | known).items():
            self.spend(8 + len(given))
            row, q = substituted(given)
            value, d = (row, 1) if k in known else basis.positive_part(k, row, given)
            if (value, d * q * divisor) != ({k: 1}, 1):
                values[k] = value, d * q * divisor
        gaps = [_primitive(gap) for row in cell.gaps if (gap := substituted(row)[0])]
        return cell._replace(neurons={k: (dict(unit), 1) for k, unit in basis.units.items()}).with_gaps(gaps)


class _Basis:
    """The neurons that are kept on one cell. Each has a unit as its row, and no two have the same."""

    def __init__(self, cells: Cells, sides: dict[Unit, bool]) -> None:
        self.cells, self.signs = cells, dict(sides)
        self.places, self.units, self.forms = dict[Unit, int](), dict[int, Unit](), dict[int, Row]()

    def positive_part(self, k: int, row: Row, given: Row) -> Quotient:
        """max(row, 0) in the kept neurons, to which at most one is added, at k. `given` has the same sign as `row`."""
        if not any(row):  # a constant
            return row if row.get(0, 0) > 0 else {}, 1
        factor, unit = _factored(row)
        if not self._known(unit):
            if sign := self._plain_sign(given) or self._plain_sign(row):
                self.signs[unit] = sign * factor > 0
            elif found := self._by_hinges(k, row):
                return found
        return self._merged(k, row, factor, unit), 1

    def _known(self, unit: Unit) -> bool:
        return unit in self.places or unit in self.signs

    def _plain_sign(self, row: Row) -> int:
        """1 or -1 if the row reads no input and all its coefficients have that sign, since no neuron is negative."""
        sign = 1 if next(iter(row.values())) > 0 else -1
        return sign * all(sign * c > 0 and not 0 < place <= self.cells.inputs for place, c in row.items())

    def _merged(self, k: int, row: Row, factor: int, unit: Unit) -> Row:
        if unit in self.signs:
            return row if self.signs[unit] == (factor > 0) else {}
        first = self.places.setdefault(unit, k)
        self.units[first] = unit
        # max(f·z, 0) is f·max(z, 0) if f > 0, and f·z - f·max(z, 0) if f < 0.
        return {**(row if factor < 0 else {}), first: abs(factor)}

    def _form(self, place: int) -> Row:
        """A kept neuron's row without its constant or a common factor. Any other place has the empty row."""
        if place not in self.forms:
            self.forms[place] = _primitive({p: c for p, c in self.units.get(place, ()) if p})
        return self.forms[place]

    def _by_hinges(self, k: int, row: Row) -> Quotient | None:
        """max(row, 0), if the row is a + b·u plus multiples of neurons max(s·u + t, 0), for one linear form u.

        That is a piecewise linear function of u: its line far to the left, plus a hinge wherever its slope changes.
        The slope changes only at the kinks of those neurons, and where the row crosses 0 between them.
        """
        u = self._form(max(row))
        if not u or not all(not p or p in u or self._form(p) == u for p in row):
            return None
        lead = max(u)
        a, b = row.get(0, 0), row.get(lead, 0) // u[lead]
        if any(row.get(p, 0) != b * c for p, c in u.items()):
            return None

        def line(a: int, b: int) -> Row:
            return {p: c for p, c in [(0, a), *((p, b * c) for p, c in u.items())] if c}

        # The last coefficient of a unit is positive, so each s is.
        hinges = [(p, z[lead] // u[lead], z.get(0, 0)) for p in row if p and p not in u for z in [dict(self.units[p])]]
        bits = max(c.bit_length() for c in [*row.values(), *(c for hinge in hinges for c in hinge)])
        self.cells.spend(len(hinges) * (30 + 2 * len(u)), bits)
        before = -b or a  # has the sign of the row at the last kink, or at first far to the left
        terms, crossings = [(1, (line(a, b) if before > 0 else {}, 1))], []
        for p, s, t in sorted(hinges, key=lambda hinge: Fraction(-hinge[2], hinge[1])):
            here, after = a * s - b * t, b + row[p] * s
            if before * here < 0:
                crossings.append((a, b))
            terms.append((after - b if here > 0 else 0 if here < 0 else max(after, 0) - min(b, 0), ({p: 1}, s)))
            a, b, before = a + row[p] * t, after, here
        if before * b < 0:
            crossings.append((a, b))
        # The slope grows by |b| where a + b·u crosses 0, so the hinge is the positive part of the rising ±(a + b·u).
        rising = [(z, *_factored(z)) for a, b in crossings for z in [line(a, b) if b > 0 else line(-a, -b)]]
        if sum(not self._known(unit) for _, _, unit in rising) > 1:
            return None
        return self.cells.sum([*terms, *((1, (self._merged(k, *z), 1)) for z in rising)])


def _factored(row: Row) -> tuple[int, Unit]:
    factor = gcd(*row.values()) * (1 if row[max(row)] > 0 else -1)
    return factor, frozenset(row.items() if factor == 1 else ((place, c // factor) for place, c in row.items()))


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
        if isinstance(step, dict) and list(step) == ["zero"]:
            rows = cells.relations(cell, step["zero"])
            parts = [*(cell.with_gaps([row]) for row in rows), cells.assuming(cell, rows)]
            waiting += [(part, 0, False) for part in reversed(parts)]
        elif step != "equal":
            k = table(step, f"step {number}", ("split",))["split"]
            if type(k) is not int or k not in cell.neurons or max(cell.neurons[k][0]) > cells.inputs:
                raise Error(f"step {number}: there is no such neuron that is affine on the cell")
            waiting += [(cell, k, False), (cell, k, True)]
        elif cell.gaps:
            raise Error(f"step {number}: the outputs' differences don't cancel on the cell")
    if waiting:
        raise Error("the steps end before the last cell")
    return steps.count("equal")
