"""A question as a statement for the kernel, which has no blocks, inverses, roots or gradients.

This is trusted. Each matrix of the statement stands for a block of an unknown, an inverse, a pseudo-inverse or a root,
or for some columns of an identity matrix. Each hypothesis is one of the user's, or holds for what its matrices stand
for wherever the question's terms are defined.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from functools import reduce
from itertools import pairwise, product
from typing import Any, NamedTuple

import sympy as sp

from exactquiver.errors import Error
from exactquiver.kernel import NAME, RESERVED
from exactquiver.prover import blocks
from exactquiver.prover.blocks import Cut, Entry, Grid
from exactquiver.prover.language import SCALAR, Question, Relation, Term, as_sympy

_ONE: Cut = (sp.S.One,)
_LARGEST_EXPANDED = 5  # a determinant of this many rows of scalars has 120 terms, and each further row multiplies them
_SPELLED = str.maketrans({"'": " prime ", "′": " prime ", "+": " plus ", "-": " minus "})


class Block(NamedTuple):
    """What a matrix of the statement stands for: the block (i, j) of a term that is cut in this way."""

    term: Term
    rows: Cut
    columns: Cut
    i: int
    j: int


class Translation:
    """The `statement` of a `question`, the `meanings` of its matrices, and the names of its `sizes`.

    `inversions` has the hypotheses that say that an inverse exists, each with the term that is inverted, and `domains`
    those that say that a root or logarithm exists, each with that term. `legend` explains each name that stands for a
    user's symbol, a block of one or a size, and isn't written as the user wrote it.
    """

    def __init__(self, question: Question) -> None:
        self.question = question
        self.statement: dict[str, Any] = {"matrices": {}, "hypotheses": {}, "conclusions": {}}
        self.meanings: dict[str, Block] = {}
        self.sizes: dict[sp.Expr, str] = {sp.S.One: "1"}
        self.inversions: dict[str, Term] = {}
        self.domains: dict[str, Term] = {}
        self.legend: dict[str, str] = {}
        self._users = {*question.symbols, *question.functions}
        self._grids: dict[tuple[Term, Cut, Cut], Grid] = {}
        self._first: dict[Any, tuple[Grid, Cut, Cut]] = {}
        self._functions: dict[str, str] = {}
        self._stems: dict[str, int] = {}
        self._written = 0
        terms = list(question.walk())
        self._cuts = blocks.Cuts(terms)
        self._multiplies_sizes = question.is_text or any(term.op == "kron" for term in terms)
        self._counts = any(term.op in ("tr", "det", "norm", "ones", "raised") for term in terms)
        self._adds_sizes = question.is_text and any(t.op == "name" and t.label in question.sizes for t in terms)
        self._whole_sizes = {size for term in terms for size in (*term.shape, term.op == "raised" and term.label)}
        for part, stem, relations in [
            ("hypotheses", "given", question.given),
            ("hypotheses", "declared", question.declared),
            ("conclusions", "goal", question.goals),
        ]:
            for number, relation in enumerate(relations, 1):
                self._relate(part, f"{stem}{number}" if len(relations) > 1 else stem, relation)

    def expression(self, term: Term) -> sp.Expr:
        return as_sympy(term, self.question.symbols)

    def _relate(self, part: str, name: str, relation: Relation) -> None:
        sides = relation.left, relation.right
        if relation.op == "=":
            rows, columns = (self._cuts.common(*((side, axis) for side in sides)) for axis in (0, 1))
            left, right = (self._grid(side, rows, columns) for side in sides)
        else:
            cut = self._cuts.common(*product(sides, (0, 1)))
            whole = (relation.left.shape[0],)
            left, right = (self._recut(self._grid(side, cut, cut), cut, cut, whole, whole) for side in sides)
        self._state(name, left, right, relation.op, part)

    def _state(self, name: str, left: Grid, right: Grid, op: str = "=", part: str = "hypotheses") -> list[str]:
        names = []
        for i, j in left:
            names.append(_fresh(_indexed(name, i, j, len(left)), self.statement[part]))
            self.statement[part][names[-1]] = f"{blocks.text(left[i, j])} {op} {blocks.text(right[i, j])}"
        return names

    def _size(self, size: sp.Expr) -> str:
        if size not in self.sizes:
            text = size.name if size.is_Symbol else str(size)
            if size.is_Integer and size >= 0:
                self.sizes[size] = text
            elif self._multiplies_sizes and len(factors := _factors(size)) > 1:
                self.sizes[size] = "*".join(map(self._size, factors))
            else:
                name = self.sizes[size] = self._name(_identifier(text), text)
                if size.is_Add and self._adds_sizes:  # to the kernel, a sum of sizes is just another name
                    total = tuple((1, f"tr(I[{self._size(part)}])") for part in size.args)
                    self._state(f"{name}_size", {(0, 0): _entry(f"tr(I[{name}])")}, {(0, 0): total})
        return self.sizes[size]

    def _stem(self, kind: str, of: Term) -> str:
        """A name for the inverse or root of a term: `A_inv`, or `inv1` and so on."""
        self._stems[kind] = self._stems.get(kind, 0) + 1
        return f"{_identifier(of.label)}_{kind}" if of.op == "name" else f"{kind}{self._stems[kind]}"

    def _name(self, wanted: str, meaning: str | None, taken: Container[str] = ()) -> str:
        """A name for a matrix or size. Only a user's symbol gets that symbol's name, whichever is met first."""
        if wanted == meaning and wanted not in taken:
            return wanted
        name = _fresh(wanted, self._users, self.meanings, self.legend)
        if meaning is not None:
            self.legend[name] = meaning
        return name

    def _grid(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        key = term, rows, columns
        if key not in self._grids:
            self._grids[key] = self._translated(*key)
            self._written += blocks.length(self._grids[key])
            blocks.require_writable(self._written)
        return self._grids[key]

    def _translated(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        places, parts = list(product(range(len(rows)), range(len(columns)))), term.parts
        match term.op:
            case "name" if term.label in self.question.sizes and self._is_size(term.label):
                return {(0, 0): _entry(f"tr(I[{self._size(self.question.symbols[term.label])}])")}
            case "name" | "inv" | "pinv":
                return self._unknown(term, rows, columns)
            case "zero":
                return dict.fromkeys(places, ())
            case "identity":
                return self._identity(rows, columns)
            case "ones":
                return {(i, 0): _entry("1" if n == 1 else f"ones[{self._size(n)}]") for i, n in enumerate(rows)}
            case "sum":
                return reduce(blocks.add, [self._grid(part, rows, columns) for part in parts])
            case "negative":
                return blocks.negative(self._grid(parts[0], rows, columns))
            case "transpose":
                return blocks.transpose(self._grid(parts[0], columns, rows))
            case "product":
                scalars, chain = term.factored()
                grid = self._chain(chain, rows, columns) if chain else self._chain(scalars.pop(), _ONE, _ONE)
                for group in reversed(scalars):
                    grid = blocks.scale(self._chain(group, _ONE, _ONE)[0, 0], grid)
                return grid
            case "power":
                return self._power(parts[0], term.label, rows, columns)
            case "blocks":
                return self._blocks(term, rows, columns)
            case "kron":
                return self._kron(term, rows, columns)
            case "hadamard":
                a, b = (self._grid(part, rows, columns) for part in parts)
                return {(i, j): _product("hadamard", a[i, j], b[i, j], rows[i] == columns[j] == 1) for i, j in places}
            case "diag":
                column = self._grid(parts[0], rows, _ONE)
                diagonal = [_linear("diag", column[i, 0], size) for i, size in enumerate(rows)]
                grid = {(i, j): diagonal[i] * (i == j) for i, j in product(range(len(rows)), repeat=2)}
                return self._recut(grid, rows, rows, rows, columns)
            case "grad":
                self._scalar(parts[0])  # for what it takes to exist
                return self._grid(parts[2], rows, columns)
        return {(0, 0): self._number(term)}

    def _is_size(self, name: str) -> bool:
        """Whether a scalar is written as a size. In SymPy, a size such as n - 1 or n/2 doesn't make n one."""
        return self.question.is_text or (self._counts and self.question.symbols[name] in self._whole_sizes)

    def _scalar(self, term: Term) -> Entry:
        return self._grid(term, _ONE, _ONE)[0, 0]

    def _whole(self, term: Term) -> str:
        """A term as one formula, for an argument of a function."""
        return self._argument(self._grid(term, term.shape[:1], term.shape[1:])[0, 0], *term.shape)

    def _argument(self, entry: Entry, rows: sp.Expr, columns: sp.Expr) -> str:
        if entry or (rows, columns) == SCALAR:
            return blocks.text(entry)
        return f"0[{self._size(rows)},{self._size(columns)}]"

    def _number(self, term: Term) -> Entry:
        if term.op == "number":
            return ((1 if term.label > 0 else -1, str(abs(term.label))),) * bool(term.label)
        part = term.parts[0]
        match term.op:
            case "tr":
                cut = self._cuts.common((part, 0), (part, 1))
                grid = self._grid(part, cut, cut)
                return tuple(found for i, size in enumerate(cut) for found in _linear("tr", grid[i, i], size))
            case "det":
                return self._determinant(part)
            case "raised":
                sizes = sp.Add.make_args(term.label)
                scaled = {n: blocks.scale(self._scalar(part), self._identity((n,), (n,))) for n in sizes}
                return reduce(blocks.times, [_linear("det", grid[0, 0], n) for n, grid in scaled.items()])
            case "norm" | "sqrt":
                return self._root(term, self._squared_norm(part) if term.op == "norm" else self._scalar(part))
            case "log":
                names = self._state(self._stem("log", part), {(0, 0): self._scalar(part)}, {(0, 0): ()}, ">")
                self.domains |= dict.fromkeys(names, term)
        function = self._function(term.label) if term.op == "call" else term.op
        return _entry(f"{function}({', '.join(map(self._whole, term.parts))})")

    def _function(self, name: str) -> str:
        if name not in self._functions:
            self._functions[name] = self._name(_fresh(_identifier(name), RESERVED), name)
            arguments = [list(map(self._size, shape)) for shape in self.question.functions[name]]
            signature = {"arguments": arguments, "value": ["1", "1"]}
            self.statement.setdefault("functions", {})[self._functions[name]] = signature
        return self._functions[name]

    def _squared_norm(self, matrix: Term) -> Entry:
        rows, columns = (self._cuts.common((matrix, axis)) for axis in (0, 1))
        grid = self._grid(matrix, rows, columns)
        flipped = blocks.transpose(grid)
        squares = (_linear("tr", blocks.times(flipped[j, i], grid[i, j]), columns[j]) for i, j in grid)
        return tuple(found for square in squares for found in square)

    def _root(self, term: Term, square: Entry) -> Entry:
        """The scalar s with s ≥ 0 and s² = `square`."""
        if (key := ("root", square)) not in self._first:
            stem = self._stem(term.op, term.parts[0])
            root = self._declared(stem, term, _ONE, _ONE)
            self._first[key] = root, _ONE, _ONE
            names = self._state(f"{stem}_squared", blocks.multiply(root, root), {(0, 0): square})
            names += self._state(f"{stem}_sign", root, {(0, 0): ()}, ">=")
            self.domains |= dict.fromkeys(names * (term.op == "sqrt"), term)
        return self._first[key][0][0, 0]

    def _determinant(self, matrix: Term) -> Entry:
        cut = self._cuts.common((matrix, 0), (matrix, 1))
        if set(cut) == {1} and len(cut) <= _LARGEST_EXPANDED:
            return blocks.determinant(self._grid(matrix, cut, cut), range(len(cut)))
        if len(cut) != 2:
            return _entry(f"det({self._whole(matrix)})")
        grid = self._grid(matrix, cut, cut)
        arguments = [self._argument(grid[i, j], cut[i], cut[j]) for i, j in product((0, 1), repeat=2)]
        return _entry(f"blockdet({', '.join(arguments)})")

    def _declared(self, stem: str, term: Term, rows: Cut, columns: Cut) -> Grid:
        grid: Grid = {}
        for i, j in product(range(len(rows)), range(len(columns))):
            # An inverse or a root needs no legend, since hypotheses define it.
            count, meaning = len(rows) * len(columns), term.label if term.op == "name" else None
            if meaning is not None and count > 1:
                meaning = f"block ({i + 1}, {j + 1}) of {meaning}"
            name = self._name(_indexed(stem, i, j, count), meaning, self.meanings)
            self.statement["matrices"][name] = [self._size(rows[i]), self._size(columns[j])]
            self.meanings[name] = Block(term, rows, columns, i, j)
            grid[i, j] = _entry(name)
        return grid

    def _unknown(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        """A name, inverse or pseudo-inverse. It is declared once, in the cut in which it is first met."""
        key = term.op, term.parts or term.label
        if key not in self._first:
            if term.op == "name":
                grid = self._declared(_identifier(term.label), term, rows, columns)
            else:
                grid = (self._inverse if term.op == "inv" else self._pseudo_inverse)(term, rows, columns)
            self._first[key] = grid, rows, columns
        return self._recut(*self._first[key], rows, columns)

    def _inverse(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        base = term.parts[0]
        if base.op == "number":
            if not base.label:
                raise Error("the question divides by zero. Check what is inverted.")
            return {(0, 0): self._number(Term("number", (), SCALAR, 1 / base.label))}
        matrix = self._grid(base, columns, rows)
        stem = self._stem("inv", base)
        inverse = self._declared(stem, term, rows, columns)
        names = self._state(f"{stem}_right", blocks.multiply(matrix, inverse), self._identity(columns, columns))
        if not term.is_scalar:
            names += self._state(f"{stem}_left", blocks.multiply(inverse, matrix), self._identity(rows, rows))
        self.inversions |= dict.fromkeys(names, base)
        return inverse

    def _pseudo_inverse(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        """The matrix X with Penrose's four equations: AXA = A, XAX = X, and AX and XA symmetric."""
        A = self._grid(term.parts[0], columns, rows)
        stem = self._stem("pinv", term.parts[0])
        X = self._declared(stem, term, rows, columns)
        AX, XA = blocks.multiply(A, X), blocks.multiply(X, A)
        sides = [(blocks.multiply(AX, A), A), (blocks.multiply(XA, X), X)]
        for number, pair in enumerate([*sides, (blocks.transpose(AX), AX), (blocks.transpose(XA), XA)], 1):
            self._state(f"{stem}_penrose{number}", *pair)
        return X

    def _identity(self, rows: Cut, columns: Cut) -> Grid:
        ones = ["1" if size == 1 else f"I[{self._size(size)}]" for size in rows]
        grid = {(i, j): _entry(ones[i]) * (i == j) for i, j in product(range(len(rows)), repeat=2)}
        return self._recut(grid, rows, rows, rows, columns)

    def _recut(self, grid: Grid, rows: Cut, columns: Cut, new_rows: Cut, new_columns: Cut) -> Grid:
        """The same matrix in other blocks, by multiplying with identity matrices that are cut on one side only."""
        if rows != new_rows:
            grid = blocks.multiply(self._change(new_rows, rows), grid)
        return grid if columns == new_columns else blocks.multiply(grid, self._change(columns, new_columns))

    def _change(self, rows: Cut, columns: Cut) -> Grid:
        if rows[1:] and columns[1:]:
            return blocks.multiply(blocks.transpose(self._selectors(rows)), self._selectors(columns))
        return blocks.transpose(self._selectors(rows)) if rows[1:] else self._selectors(columns)

    def _selectors(self, cut: Cut) -> Grid:
        """The identity as one row of blocks, of which the statement knows only that together they are orthogonal."""
        if (key := ("columns", cut)) not in self._first:
            size = sp.Add(*cut)
            identity = Term("identity", (), (size, size), True)
            stem = self._stem("columns", identity)
            E = self._declared(stem, identity, (size,), cut)
            self._first[key] = E, (size,), cut
            self._state(f"{stem}_orthonormal", blocks.multiply(blocks.transpose(E), E), self._identity(cut, cut))
            self._state(f"{stem}_complete", blocks.multiply(E, blocks.transpose(E)), self._identity((size,), (size,)))
        return self._first[key][0]

    def _chain(self, factors: Sequence[Term], rows: Cut, columns: Cut) -> Grid:
        inner = [self._cuts.common((left, 1), (right, 0)) for left, right in pairwise(factors)]
        return reduce(blocks.multiply, list(map(self._grid, factors, [rows, *inner], [*inner, columns])))

    def _power(self, base: Term, exponent: int, rows: Cut, columns: Cut) -> Grid:
        if base.op == "norm" and exponent and exponent % 2 == 0:  # which needs no root
            factor, exponent = {(0, 0): self._squared_norm(base.parts[0])}, exponent // 2
        else:
            factor = self._grid(base, rows, columns)
        if exponent < 2:
            return factor if exponent else self._identity(rows, columns)
        square = factor if rows == columns else self._grid(base, columns, columns)
        for place in range((exponent - 1).bit_length()):
            square = blocks.multiply(square, square) if place else square
            factor = blocks.multiply(factor, square) if (exponent - 1) >> place & 1 else factor
        return factor

    def _blocks(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        heights, widths = [line[0].shape[0] for line in term.lines], [part.shape[1] for part in term.lines[0]]
        lines, files = blocks.shared_out(rows, heights), blocks.shared_out(columns, widths)
        if not (lines and files):
            own = rows if lines else tuple(heights), columns if files else tuple(widths)
            return self._recut(self._grid(term, *own), *own, rows, columns)
        return {
            (top + i, left + j): entry
            for line, (top, down) in zip(term.lines, lines, strict=True)
            for part, (left, across) in zip(line, files, strict=True)
            for (i, j), entry in self._grid(part, down, across).items()
        }

    def _kron(self, term: Term, rows: Cut, columns: Cut) -> Grid:
        (p, r), (q, s) = (self._cuts.of_factors(term, axis) for axis in (0, 1))
        a, b = self._grid(term.parts[0], p, q), self._grid(term.parts[1], r, s)
        grid = {
            (i * len(r) + k, j * len(s) + m): _product("kron", a[i, j], b[k, m], p[i] == q[j] == 1)
            for (i, j), (k, m) in product(a, b)
        }
        return self._recut(grid, blocks.products(p, r), blocks.products(q, s), rows, columns)


def _entry(formula: str) -> Entry:
    return ((1, formula),)


def _linear(function: str, entry: Entry, size: sp.Expr) -> Entry:
    """tr, diag or det of a block. Each is zero at zero, and leaves a scalar as it is."""
    return _entry(f"{function}({blocks.text(entry)})") if entry and size != 1 else entry


def _product(function: str, a: Entry, b: Entry, scales: bool) -> Entry:
    """The Kronecker or Hadamard product of two blocks, of which the first may be a scalar that only `scales`."""
    if scales:
        return blocks.scale(a, {(0, 0): b})[0, 0]
    return _entry(f"{function}({blocks.text(a)}, {blocks.text(b)})") if a and b else ()


def _factors(size: sp.Expr) -> list[sp.Expr]:
    """A size as a product of whole numbers and sums that have no minus sign, or else nothing."""
    if size.is_Atom or not size.is_polynomial() or not all(c.is_Integer and c > 0 for c in size.as_poly().coeffs()):
        return []
    content, powers = sp.factor_list(size)
    if any(c < 0 for factor, _ in powers for c in factor.as_poly().coeffs()):
        return []
    return [content] * (content != 1) + [factor for factor, exponent in powers for _ in range(exponent)]


def _identifier(name: str) -> str:
    if NAME.fullmatch(name) and name != "I":
        return name
    word = "_".join(re.findall(r"[^\W_]+", name.translate(_SPELLED)))
    return word if word[:1].isalpha() and word != "I" else f"_{word}"


def _indexed(stem: str, i: int, j: int, count: int) -> str:
    return f"{stem}_{i + 1}_{j + 1}" if count > 1 else stem


def _fresh(name: str, *taken: Container[str]) -> str:
    while any(name in names for names in taken):
        name += "_"
    return name
