"""Two remarks of the appendices that list too few cases: Remark D.7 and Example G.2."""

from itertools import combinations, permutations, product
from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims.paper.layers import generic
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

p, q = sp.Symbol("p", positive=True), sp.Symbol("q", nonnegative=True)


def _relu(*layers: sp.Matrix) -> eq.Network:
    return eq.Network(eq.Representation.from_layers(layers, bias=False), eq.Pointwise("relu"))


def _commutes(G: sp.Matrix) -> eq.Verdict:
    """Whether G*relu(v) = relu(G*v) for every v."""
    v, identity = generic("v", 1, G.rows), sp.eye(G.rows)
    return eq.check.equal(_relu(identity, G)(v), _relu(G, identity)(v))


def _defect(entries: dict[int, Any], v: sp.Matrix) -> sp.Expr:
    """A coordinate of G*relu(v) - relu(G*v), where that row of G is arbitrary apart from some `entries`."""
    row = sp.Matrix([[entries.get(k, g) for k, g in enumerate(generic("g", v.cols))]])
    return (_relu(sp.eye(v.cols), row)(v) - _relu(row, sp.eye(1))(v))[0]


@claim(
    "rem-D.7",
    "The changes of basis that commute with pointwise ReLU are the diagonal matrices with a positive diagonal.",
    expected="refuted",
)
def remark_d7(work: Working) -> None:
    swap = sp.Matrix([[0, 1], [1, 0]])
    work.cross_check("A swap $G$ of two neurons commutes with ReLU", _commutes(swap), swap)
    work.counterexample(
        "The entry (1, 2) of this $G$, which commutes with ReLU,",
        {sp.Symbol("G"): swap},
        printed=sp.S.Zero,
        computed=swap[0, 1],
    )

    n = 3
    corrected = work.correct(
        f"They are the positive diagonal matrices times permutation matrices, as computed here at width {n}.",
        trusts=("Positive diagonal matrices and swaps of neighbours generate the positive monomial matrices.",),
    )
    e = [sp.eye(n)[k, :] for k in range(n)]
    corrected.check("A positive diagonal matrix commutes", _commutes(sp.diag(*sp.symbols(f"d:{n}", positive=True))))
    for k in range(n - 1):
        corrected.check(f"So does the swap of {k + 1} and {k + 2}", _commutes(sp.eye(n).permute_rows([[k, k + 1]])))
    corrected.show("Conversely, let $p > 0$ and $q >= 0$, and take a coordinate of $G*relu(v) - relu(G*v)$")
    for k in range(n):
        corrected.equal(f"With $-p$ in column {k + 1}, it is not 0 at $v = -e_{k + 1}$", _defect({k: -p}, -e[k]), -p)
    for k, m in permutations(range(n), 2):
        label = f"With $p$ and $p + q$ in columns {k + 1} and {m + 1}, it is not 0 at $v = e_{k + 1} - e_{m + 1}$"
        corrected.equal(label, _defect({k: p, m: p + q}, e[k] - e[m]), p)
    corrected.show("So each row of $G$ is a non-negative multiple of a unit vector")
    repeats = [columns for columns in product(range(n), repeat=n) if len(set(columns)) < n]
    determinants = [sp.Matrix([e[k] for k in columns]).det() for columns in repeats]
    corrected.equal("$G$ is singular if a unit vector occurs twice", determinants, [0] * len(repeats), show=False)


def _bias_sets(quiver: eq.Quiver) -> list[tuple[Any, ...]]:
    """Each set of sources that might be the bias vertices. Definition G.1 leaves no other choice."""
    sources = [j for j in quiver.vertices if not quiver.incoming(j)]
    return [bias for size in range(len(sources) + 1) for bias in combinations(sources, size)]


def _is_accepted(quiver: eq.Quiver, bias: tuple[Any, ...]) -> bool:
    try:
        eq.Quiver(quiver.edges, bias=bias)
    except eq.Error:
        return False
    return True


def _meets_definition(quiver: eq.Quiver, bias: tuple[Any, ...]) -> bool:
    """Conditions 3 and 5 of Definition G.1: there is an input, and each hidden vertex has a path from one."""
    reached = {j for j in quiver.vertices if not quiver.incoming(j) and j not in bias}
    for i in quiver.targets:
        if reached.intersection(quiver.incoming(i)):
            reached.add(i)
    return bool(reached) and reached.issuperset(quiver.hidden)


@claim("ex-G.2", "The neural quiver with five layers has exactly one neural-adapted structure.", expected="refuted")
def example_g2(work: Working) -> None:
    quiver = eq.Quiver.chain(5)
    choices = _bias_sets(quiver)
    found = [bias for bias in choices if _meets_definition(quiver, bias)]
    for bias in found:
        work.show(f"Definition G.1 allows the bias vertices {list(bias)}")
    answers = ([int(test(quiver, bias)) for bias in choices] for test in (_meets_definition, _is_accepted))
    work.cross_check("Quiver accepts exactly these", eq.check.equal(*answers))
    work.counterexample(
        "The number of neural-adapted structures", {sp.Symbol("L"): 5}, printed=sp.S.One, computed=len(found)
    )

    corrected = work.correct("It has three: either source may be the only bias vertex, or both may be inputs.")
    corrected.equal("Structures in all", len(found), 3)
    corrected.equal("Their numbers of bias vertices", sp.Matrix([list(map(len, found))]), sp.Matrix([[0, 1, 1]]))
