"""Version 2: the table of facts and the normal form against plain matrices, and forged certificates."""

import math
from fractions import Fraction
from functools import reduce
from itertools import combinations
from random import Random

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

import exactquiver as eq
from exactquiver import kernel
from exactquiver.kernel.facts import FACTS

SLACK = 1e-9  # only exp and log are rounded


def matrix(rows):
    return np.array(rows, dtype=object)


def det(M):
    value = fmpq_mat([[fmpq(*Fraction(x).as_integer_ratio()) for x in row] for row in M]).det()
    return Fraction(int(value.p), int(value.q))


FUNCTIONS = {
    "tr": lambda A: matrix([[A.trace()]]),
    "det": lambda A: matrix([[det(A)]]),
    "blockdet": lambda A, B, C, D: matrix([[det(np.block([[A, B], [C, D]]))]]),
    "exp": lambda a: matrix([[math.exp(a.item())]]),
    "log": lambda a: matrix([[math.log(a.item())]]),
    "kron": np.kron,
    "hadamard": np.multiply,
    "diag": lambda v: np.diag(v[:, 0]),
}


def evaluated(tree, values, sizes):
    """A formula at these matrices, without the kernel's algebra. Of a relation it is the left side less the right."""

    def size(text):
        return math.prod(sizes.get(n) or int(n) for n in text.split("*"))

    def combine(node, parts):
        return {
            "number": lambda: matrix([[Fraction(node.label)]]),
            "name": lambda: values[node.label],
            "identity": lambda: np.eye(size(node.label), dtype=object),
            "ones": lambda: np.ones((size(node.label), 1), dtype=object),
            "zero": lambda: np.zeros(list(map(size, node.label.split(","))), dtype=object),
            "call": lambda: FUNCTIONS[node.label](*parts),
            "brackets": lambda: parts[0],
            "transpose": lambda: parts[0].T if len(node.label) % 2 else parts[0],
            "product": lambda: reduce(lambda p, q: p * q if 1 in (p.size, q.size) else p @ q, parts),
            "sum": lambda: sum(-p if sign == "-" else p for sign, p in zip(node.label, parts, strict=True)),
            "relation": lambda: parts[0] - parts[1],
        }[node.kind]()

    return tree.fold(combine)


def holds(tree, values, sizes):
    gap = evaluated(tree, values, sizes)
    slack = SLACK if isinstance(gap[0, 0], float) else 0
    if tree.label == "=":
        return all(abs(x) <= slack for x in gap.flat)
    if not (gap == gap.T).all():
        return False
    if tree.label == ">":
        return all(det(gap[:k, :k]) > 0 for k in range(1, len(gap) + 1))
    chosen = (rows for k in range(1, len(gap) + 1) for rows in combinations(range(len(gap)), k))
    return all(det(gap[np.ix_(rows, rows)]) >= -slack for rows in chosen)


def drawn(random, rows, columns, special):
    """A matrix. A special one is often zero, singular or semidefinite, so that premises hold and are tight."""
    M = matrix(
        [[random.randint(-1, 1) if special else random.randint(-3, 3) for _ in range(columns)] for _ in range(rows)]
    )
    kind = random.randrange(6) if special else 0
    return 0 * M if kind == 1 else M.T @ M if kind > 2 and rows == columns else M


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_holds_wherever_its_premises_do(name):
    law, random, met = FACTS[name], Random(name), 0
    for _ in range(4000):
        sizes = {n: random.randint(1, 2 if law.premises else 3) for n in "mnpqkl"} | {"1": 1}
        values = {a: drawn(random, sizes[m], sizes[n], law.premises) for a, (m, n) in law.shapes.items()}
        if all(holds(premise, values, sizes) for premise in law.premises):
            assert holds(law.conclusion, values, sizes), values
            met += 1
        if met == (40 if law.premises else 12):
            break
    assert met >= 12


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_is_well_formed_at_distinct_sizes(name):
    law = FACTS[name]
    statement = {
        "matrices": {a: list(shape) for a, shape in law.shapes.items()},
        "conclusions": {"c": law.conclusion.text()},
    }
    statement["hypotheses"] = {f"h{k}": premise.text() for k, premise in enumerate(law.premises)}
    proof = {"fact": name, "with": {a: a for a in (*law.shapes, *law.sizes)}}
    proof["premises"] = [f"{{{h}}}" for h in statement["hypotheses"]]
    assert checked(statement, proof).used == {"c": tuple(statement["hypotheses"])}


SHAPES = {"A": "nn", "B": "nn", "X": "nm", "u": "n1", "v": "n1", "a": "11"}
MATRICES = {name: list(shape) for name, shape in SHAPES.items()}


def checked(statement, proof, version=2):
    return kernel.check({"format": kernel.FORMAT, "version": version, "statement": statement, "proofs": {"c": proof}})


def claim(text, **more):
    *given, goal = text.split(";")
    return {"matrices": MATRICES, "hypotheses": dict(zip("hg", given, strict=False)), "conclusions": {"c": goal}} | more


def test_the_normal_form_keeps_the_value():
    random, signature = Random(0), kernel.Signature(claim("0 = 0"), 2)

    def square(depth):
        if not depth:
            return random.choice(["A", "B'", "X*X'", "u*v'", "I[n]", "a*A'", "ones[n]*u'", "diag(v)", "0[n,n]"])
        forms = ["{}*{}", "({} - {})'", "tr({})*{}", "tr(kron({}, I[2*m]))*{}", "hadamard({}, {})", "det({})*{}"]
        return random.choice(forms).format(square(depth - 1), square(depth - 1))

    for _ in range(150):
        tree, sizes = kernel.parse(f"tr({square(3)})"), {"n": random.randint(1, 3), "m": random.randint(1, 3), "1": 1}
        values = {a: drawn(random, sizes[m], sizes[n], False) for a, (m, n) in SHAPES.items()}
        normal = kernel.parse(signature.value(tree, {}).polynomial.text())
        assert evaluated(normal, values, sizes) == evaluated(tree, values, sizes)


@pytest.mark.parametrize(
    ("text", "proof"),
    [
        ("tr(A*B*X*X') = tr(X'*B'*A'*X)", "0"),
        ("tr(I[2*n*3]) = 6*tr(I[n])", "0"),
        ("a > 0; X*X' + a*I[n] > 0", "square(X') + {h}*I[n]"),
        ("A > B; tr(A) > tr(B)", "tr({h})"),
        ("A >= 0; A = B; X'*B*X >= 0", "square(X, {h}) - X'*{g}*X"),
        ("A = B; det(A) = det(B)", ["{h}"]),
    ],
)
def test_a_sound_proof_is_accepted(text, proof):
    assert checked(claim(text), proof).used["c"] == tuple(claim(text)["hypotheses"])


def cited(fact, *premises, **values):
    return {"fact": fact, "with": values, "premises": list(premises)}


@pytest.mark.parametrize(
    ("text", "proof"),
    [
        ("tr(A*B) = tr(A*B')", "0"),
        ("tr(A*B*X*X') = tr(B*A*X*X')", "0"),
        ("0 > 0", "0"),
        ("0 > 0", "0*1"),
        ("X'*X > 0", "square(X)"),
        ("X'*X = 0", "square(X)"),
        ("-X'*X >= 0", "-square(X)"),
        ("X'*A*X >= 0", "square(X, A)"),
        ("A > 0; X'*A*X > 0", "square(X, {h})"),
        ("A >= 0; A = 0", "{h}"),
        ("A >= 0; A > 0", "{h}"),
        ("A = 0; A > 0", "{h}"),
        ("A >= 0; tr(A) > 0", "tr({h})"),
        ("A >= 0; B >= 0; A*B >= 0", "{h}*{g}"),
        ("A >= 0; B >= 0; A - B >= 0", "{h} - {g}"),
        ("A >= 0; a*A >= 0", "a*{h}"),
        ("A > 0; a >= 0; a*A > 0", "{g}*{h}"),
        ("A >= 0; u'*A*v >= 0", "u'*{h}*v"),
        ("A = 0; det(A + I[n]) = 0", "det({h} + I[n])"),
        ("X >= 0; X >= 0", "{h}"),
        ("A >= B; det(A) = det(B)", ["{h}"]),
        ("A = B; det(A) > det(B)", ["{h}"]),
        ("X'*X = I[m]; X*X' = I[n]", cited("two_sided", "{h}", A="X'", B="X")),
        ("A*B = I[n]; B*A = I[n]", cited("two_sided", A="A", B="B")),
        ("A*B = I[n]; B*A > I[n]", cited("two_sided", "{h}", A="A", B="B")),
        ("A >= 0; A*u = 0; u = 0", cited("cancel", "{h}", "{g}", H="A", X="u")),
        ("det(a*A) = det(a)*det(A)", cited("det_product", A="a", B="A")),
        ("A = 0; det(A') = det(A)", cited("det_transpose", A="{h}")),
        ("det(I[0]) = 1", cited("det_identity", n="0")),
        ("det(I[n]) = 2", cited("det_identity", n="n]) - det(I[n")),
        ("a = 1", cited("no such fact")),
    ],
    ids=str,
)
def test_a_forged_proof_is_refused(text, proof):
    with pytest.raises(eq.Error):
        checked(claim(text), proof)


def test_version_1_keeps_its_meaning():
    unknown = {"functions": {"tr": {"arguments": [["n", "n"]], "value": ["1", "1"]}}}
    assert checked(claim("A = B; tr(A) = tr(B)", **unknown), ["{h}"], 1)
    for statement, proof, version in [
        (claim("tr(A*B) = tr(B*A)", **unknown), "0", 1),
        (claim("tr(A*B) = tr(B*A)", **unknown), "0", 2),
        (claim("tr(A*B) = tr(B*A)"), "0", 1),
        (claim("A >= 0; A >= 0"), "{h}", 1),
        (claim("A*B = I[n]; B*A = I[n]"), cited("two_sided", "{h}", A="A", B="B"), 1),
    ]:
        with pytest.raises(eq.Error):
            checked(statement, proof, version)
