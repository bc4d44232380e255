"""NumPy's settings, a lack of memory, and names that a terminal would act on."""

import subprocess
import sys

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import polynomial as pn

R = eq.Representation
LOSS = eq.Loss([[1e-200], [1.0]], [[0.0], [1.0]])
JOBS = {
    "times": lambda W: (W * 1e-200).layers,
    "over": lambda W: (W / 1e200).layers,
    "moved": lambda W: (eq.BasisChange({1: np.eye(3) * 1e-20}) @ W).layers,
    "composed": lambda W: [(eq.BasisChange({1: np.eye(3) * 1e-110 + 1e-320}) @ eq.BasisChange({1: np.eye(3) / 7}))[1]],
    "decomposed": lambda W: eq.decompose(W).U.layers,
    "steps": lambda W: [part for step in eq.decompose(W).steps for part in (step.V, step.Q, step.U)],
    "morphisms": lambda W: [alpha[1] for alpha in eq.hom_basis(W, W)],
    "compressed": lambda W: eq.compress(eq.Network(W, eq.Radial("squash"))).weights.layers,
    "trained": lambda W: eq.train(eq.Network(W, eq.Radial("tanh")), LOSS, 1e-200, 2, projected=True).losses,
    "scaled": lambda W: pn.Architecture((1, 1, 1), 2).scaled([[[1.0]], W.layers[2][:, :1]], 1, [1e20]).layers,
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("size", [1e-200, 1e-305])
def test_a_result_does_not_depend_on_numpys_settings(job, size):
    W = R.initial((1, 3, 3, 1)) * size
    expected = JOBS[job](W)
    with np.errstate(all="raise"):
        found = JOBS[job](W)
        assert set(np.geterr().values()) == {"raise"}
    assert all(np.array_equal(a, b) for a, b in zip(found, expected, strict=True))


def test_an_overflow_is_an_error_whatever_numpys_settings():
    for setting in "raise", "warn", "ignore":
        with np.errstate(all=setting), pytest.raises(eq.Error, match="finite"):
            R.initial((1, 1)) * 1e200 * 1e200


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_running_out_of_memory_is_an_error():
    script = """
import resource, exactquiver as eq
R = eq.Representation
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
for job in (
    lambda: R.initial((30000, 30000)),
    lambda: R.initial((1, 1, 1, 1)).padded((1, 30000, 30000, 1)),
    lambda: eq.Morphism(R.initial((1, 30000, 1)), R.initial((1, 30000, 1)), {}),
):
    try:
        job()
    except eq.LimitError as error:
        print(error)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.count("more memory than there is") == 3


@pytest.mark.parametrize("verdicts", [[], iter([]), [True], None])
def test_no_verdicts_make_no_verdict(verdicts):
    with pytest.raises(eq.Error, match="at least one"):
        eq.Verdict.all(verdicts)


@pytest.mark.parametrize("character", ["\x1b", "\n", "\r", "\x9b", "\u202e", "\ud800"], ids=ascii)
def test_a_name_is_escaped_wherever_it_is_shown(character):
    name = f"p{character}q"
    quiver, symbol = eq.Quiver([("x", name), (name, "y")]), sp.Symbol(name, real=True)
    W, V = R.random((1, 2, 1), quiver=quiver), R.from_layers([[[symbol, 1]]])
    net, found = eq.Network(W, eq.Radial("squash"), shifts={name: 1}), eq.decompose(W)
    with pytest.raises(eq.Error) as caught:
        V.to("float64")
    values = [quiver, W.diagram(), W, V, net, found, found.steps, found.Q, found.morphism, caught.value]
    values += [eq.Quiver([(symbol, 1)]), eq.prove((symbol, 1)), pn.waring_rank(symbol**2)]
    values += [eq.Verdict("refuted", "instance", name, (symbol,), {name: name})]
    for value in values:
        assert ascii(name)[1:-1] in str(value)
        hooks = "__repr__", "__str__", "_repr_latex_", "_repr_html_", "_repr_svg_"
        assert not any(name in getattr(value, hook)() for hook in hooks if hasattr(value, hook))
