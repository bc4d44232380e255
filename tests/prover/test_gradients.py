"""Gradients and the translation for the kernel, on random formulas, against PyTorch."""

import pickle
from random import Random

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import kernel
from exactquiver.prover.language import read_formula, read_text
from exactquiver.prover.translation import Translation

torch = pytest.importorskip("torch")

from tests.support.written_formulas import SIZES, WHERE, Formulas, kernel_sides, number, value  # noqa: E402


def close(a, b):
    return torch.allclose(a, b, rtol=1e-6, atol=1e-7 * (1 + b.detach().abs().max().item()))


def autograd(f, x):
    return torch.autograd.grad(f.sum() + 0 * x.sum(), x, create_graph=True)[0]


def written_value(gradient, name, values):
    """The value of a gradient's text, read again as the side of a statement."""
    return value(read_text([f"{name} = {gradient}"], where=WHERE).goals[0].right, values)


@pytest.mark.parametrize("seed", range(3))
def test_every_gradient_matches_autograd(seed):
    random = Random(seed)
    for _ in range(30):
        formulas = Formulas(random, smooth=True)
        text, f = formulas.of("1", "1", random.randint(1, 3))
        name = random.choice(sorted(read_formula(text, WHERE)[0].names() & WHERE.keys()))
        gradient = eq.differentiate(text, name, WHERE)
        assert close(written_value(gradient, name, formulas.values), autograd(f, formulas.values[name])), text
        assert gradient._repr_latex_().count("$") == 2


def test_gradients_of_gradients_match_autograd():
    random = Random(0)
    for _ in range(20):
        formulas = Formulas(random, smooth=True)
        text, f = formulas.of("1", "1", 2)
        first, second = random.choices(sorted(read_formula(text, WHERE)[0].names() & WHERE.keys()), k=2)
        expected = autograd(autograd(f, formulas.values[first]) ** 2, formulas.values[second])
        gradient = eq.differentiate(f"norm(grad({text}, {first}))^2", second, WHERE)
        assert close(written_value(gradient, second, formulas.values), expected), text


def test_traces_and_norms_of_kronecker_products():
    formulas = Formulas(Random(0), smooth=True)
    for text in "tr(kron(A*A, B*tr(A)))", "norm(kron(X, A))", "norm(kron(A, A*X))^2", "norm(kron(A, u))^3":
        f = value(read_formula(text, WHERE)[0], formulas.values)
        found = written_value(eq.differentiate(text, "A", WHERE), "A", formulas.values)
        assert close(found, autograd(f, formulas.values["A"]))


@pytest.mark.parametrize(
    ("formula", "name", "expected"),
    [
        ("norm(X*w - y)^2", "w", "2*X'*(X*w - y)"),
        ("w'*A*w", "w", "A*w + A'*w"),
        ("log(det(A))", "A", "inv(A)'"),
        ("norm(W2*W1*X - Y)^2/2", "W1", "W2'*(W2*W1*X - Y)*X'"),
        ("norm(w)", "w", "w/norm(w)"),
        ("tr(A)", "A", "I[n]"),
        ("tr(A)", "w", "0"),
    ],
)
def test_a_gradient_is_written_as_in_a_textbook(formula, name, expected):
    gradient = eq.differentiate(formula, name, {"w": "m x 1"})
    assert str(gradient) == repr(pickle.loads(pickle.dumps(gradient))) == expected


def test_a_gradient_is_typeset():
    gradient = eq.differentiate("log(det(W1)) + lam*norm(W1)", "W1", {"lam": "real"})
    assert sp.latex(gradient).replace(" ", "") == r"({W_{1}}^{-1})^{\text{T}}+\lambda\,W_{1}/||W_{1}||"


def test_a_gradient_says_where_it_holds():
    n = sp.Symbol("n", integer=True, positive=True)
    assert eq.differentiate("det(A)", "A").conditions == (sp.Determinant(sp.MatrixSymbol("A", n, n)),)
    assert eq.differentiate("norm(A)^2", "A").conditions == ()
    assert str(eq.differentiate("norm(A)", "A").conditions) == "(norm(A),)"


@pytest.mark.parametrize(
    ("formula", "name", "message"),
    [
        ("X*w", "w", "n×1, where 1×1 is needed"),
        ("tr(pinv(X)*X)", "X", "rank changes"),
        ("f(w)", "w", "unknown function"),
        ("det(kron(A, B) + C)", "A", "partial trace"),
        ("tr(A)", "Z", "neither in the formula"),
        (sp.Symbol("x"), "x", "as text"),
    ],
)
def test_a_gradient_without_a_formula_is_refused(formula, name, message):
    with pytest.raises(eq.Error, match=message):
        eq.differentiate(formula, name, {"X": "n x m", "w": "m x 1", "f": "function"})


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_statement_says_the_same_as_the_text(seed):
    """At the values that its matrices stand for, each hypothesis holds and the goal's blocks are the formula's."""
    random = Random(seed)
    for _ in range(30):
        formulas, (rows, columns) = Formulas(random, smooth=False), random.choices(["1", *SIZES], k=2)
        text, expected = formulas.of(rows, columns, random.randint(1, 3))
        op = random.choice(["=", ">="]) if rows == columns else "="
        question = read_text([f"{text} {op} 0"], where=WHERE | {"f": "function"})
        assert close(value(question.goals[0].left, formulas.values), expected), text
        assert read_text([str(question.goals[0])], where=WHERE | {"f": "function"}).goals == question.goals
        translation = Translation(question)
        statement, sizes = translation.statement, {name: number(size) for size, name in translation.sizes.items()}
        matrices = {
            name: value(term, formulas.values).split(list(map(number, down)))[i].split(list(map(number, across)), 1)[j]
            for name, (term, down, across, i, j) in translation.meanings.items()
        }
        kernel.Signature(statement, 2)
        for hypothesis in statement["hypotheses"].values():
            relation, left, right = kernel_sides(hypothesis, matrices, sizes)
            assert close(left, right) if relation == "=" else (left - right).item() >= 0, text
        blocks = [kernel_sides(goal, matrices, sizes)[1] for goal in statement["conclusions"].values()]
        for measure in torch.sum, lambda block: (block * block).sum():
            assert close(sum(map(measure, blocks)), measure(expected)), text
        assert len(blocks) > 1 or close(blocks[0], expected), text
