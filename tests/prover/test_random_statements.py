"""Random statements in the whole language. PyTorch judges what is proved, and confirms every witness."""

import re
from collections import Counter
from contextlib import suppress
from random import Random

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq
from tests.support.statements_in_torch import NoValue, confirm, holds

WHERE = {"A, B, P, Q, S": "n x n", "X": "n x m", "u, v": "n x 1", "a": "real", "lam": "positive", "f": "function"}
GIVEN = {"Q": "Q'*Q = I", "S": "S > 0", "P": "P^2 = P", "lam": "lam > 0"}

# M and N are square, x and y are columns, and s and t are scalars. F is a scalar that has a gradient.
LEAVES = {"M": ["A", "B", "A", "B", "P", "Q", "S", "I[n]", "(X*X')"], "x": ["u", "v", "u", "v", "ones[n]"]}
LEAVES["s"] = ["a", "lam", "n", "2", "(u'*v)"]
SMOOTH = {
    "M": ["<M> + <N>", "<M> - <N>", "<M>*<N>", "<M>'", "<M>^2", "<s>*<M>", "inv(<M>)", "<x>*<y>'", "diag(<x>)"],
    "x": ["<x> + <y>", "<M>*<x>", "<s>*<x>", "hadamard(<x>, <y>)"],
    "s": ["<s> + <t>", "<s>*<t>", "tr(<M>)", "det(<M>)", "<x>'*<y>", "norm(<x>)^2", "<s>/lam", "exp(a)", "log(lam)"],
}
OTHERS = {
    "M": ["pinv(<M>)", "hadamard(<M>, <N>)", "grad(<F>, A)"],
    "x": ["grad(<F>, u)"],
    "s": ["norm(<M>)", "sqrt(lam)", "f(<s>)", "tr(kron(<M>, <N>))", "det([[<M>, <x>], [<y>', <s>]])"],
}
# Each choice {a|b} makes a law or a near miss.
LAWS = [
    "(<M>*<N>)' = {<N>'*<M>'|<M>'*<N>'}",
    "tr(<M>*<N>) = {tr(<N>*<M>)|tr(<N>'*<M>)|tr(<M>)*tr(<N>)}",
    "det(<M>*<N>) = det(<M>){*|+}det(<N>)",
    "det(<s>*<M>) = <s>^{n|2}*det(<M>)",
    "det(I + <x>*<y>') = 1 {+|-} <y>'*<x>",
    "inv(<M>*<N>) = {inv(<N>)*inv(<M>)|inv(<M>)*inv(<N>)}",
    "<M>*pinv(<M>)*<M> = <M>{|'}",
    "pinv({Q|S}*<M>) = pinv(<M>)*{Q'|inv(S)}",
    "kron(<M>, <N>)*kron(<x>, <y>) = {kron(<M>*<x>, <N>*<y>)|kron(<N>*<y>, <M>*<x>)}",
    "kron(<M>, <N>)' = {kron(<M>', <N>')|kron(<N>', <M>')}",
    "hadamard(<M>, <x>*<y>') = {diag(<x>)*<M>*diag(<y>)|diag(<y>)*<M>*diag(<x>)}",
    "diag(<x>)*<y> = {diag(<y>)*<x>|hadamard(<x>, <x>)}",
    "f(norm({Q|P}*<x>))*<y> = f(norm(<x>))*<y>",
    "norm(<s>*<x>) = {sqrt(<s>^2)|<s>}*norm(<x>)",
    "exp(a + lam)*<M> = (exp(a) {*|+} exp(lam))*<M>",
    "log(lam*(1 + <s>^2)) = log(lam) {+|*} log(1 + <s>^2)",
    "<M>'*{S|I|P}*<M> {>=|>=|>} 0",
    "<M>*<M>' + {lam|a}*I > 0",
    "<M>*<N> + <N>'*<M>' {<=|<=|<|>=} <M>*<M>' + <N>'*<N>",
    "(<x>'*<y>)^2 {<=|<=|<} norm(<x>)^2*norm(<y>)^2",
    "tr([[S, <x>], [<x>', <s>^2]]) {>|>=|<} 0",
    "grad(<F> + tr(B'*A), A) = grad(<F>, A) + B{|'}",
    "grad(a*(<F>), u) = {a|lam}*grad(<F>, u)",
    "<M> = <N>",
    "<s> {>=|>} <t>",
]


def filled(random, text, depth, smooth=False):
    """Text with a random formula for each kind of hole."""
    holes = {}

    def formula(match):
        if (hole := match[1]) not in holes:
            kind = {"N": "M", "y": "x", "t": "s", "F": "s"}.get(hole, hole)
            plain = smooth or hole == "F"
            if hole != "F" and (depth <= 0 or random.random() < 0.4):
                holes[hole] = random.choice(LEAVES[kind])
            else:
                forms = SMOOTH[kind] + ([] if plain else OTHERS[kind])
                holes[hole] = f"({filled(random, random.choice(forms), depth - 1, plain)})"
        return holes[hole]

    return re.sub(r"<(\w)>", formula, text)


def statement(random):
    law = re.sub("{(.*?)}", lambda match: random.choice(match[1].split("|")), random.choice(LAWS))
    goal = filled(random, law, random.choice([1, 1, 2]))
    return goal, [hypothesis for name, hypothesis in GIVEN.items() if re.search(rf"\b{name}\b", goal)]


def example(random):
    """Values that satisfy GIVEN."""
    n, m, rng = random.randint(1, 3), random.randint(1, 3), np.random.default_rng(random.randrange(2**32))
    values = {name: rng.normal(size=(n, k)) for name, k in {"A": n, "B": n, "X": m, "u": 1, "v": 1}.items()}
    G, H, K = rng.normal(size=(3, n, n))
    shear, t = np.eye(n) + np.triu(K, 1), sp.Symbol("t")
    values |= {"Q": np.linalg.qr(G)[0], "S": H @ H.T + np.eye(n) / 2, "f": sp.Lambda(t, sp.sin(t) + t / 3)}
    values["P"] = shear @ np.diag(rng.integers(2, size=n)) @ np.linalg.inv(shear)
    return values | {"n": n, "m": m, "a": random.uniform(-2, 2), "lam": random.uniform(0.1, 2)}


def judged(random):
    """The status of a random statement, once its verdict has been checked. It is None if the check could not run."""
    goal, given = statement(random)
    try:
        verdict = eq.prove(goal, [h for h in given if h != GIVEN["lam"]], WHERE)
    except eq.Error as error:
        if "divides by zero" in str(error):
            return None
        raise
    if verdict.status == "refuted":
        confirm(verdict, goal, given)
    elif verdict.status == "proved":
        truths = []
        for values in (example(random) for _ in range(5)):
            with suppress(NoValue):
                truths.append(holds(goal, values, margin=-1))
        assert all(truths), (goal, given)
        return "proved" if truths else None
    return verdict.status


@pytest.mark.parametrize("seed", range(2))
def test_what_is_proved_holds_and_every_witness_is_confirmed(seed, monkeypatch):
    monkeypatch.setattr(eq.limits, "SEARCH", 10_000)
    monkeypatch.setattr(eq.limits, "SQUARES_SEARCH", eq.limits.SQUARES_SEARCH // 20)
    monkeypatch.setattr(eq.limits, "COUNTEREXAMPLE_SEARCH", 10_000)
    random = Random(seed)
    statuses = Counter(judged(random) for _ in range(30))
    assert min(statuses["proved"], statuses["refuted"]) >= 5
