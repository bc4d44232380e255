"""Which variable is which input, and what a verdict on identifiability claims."""

import json
from random import Random

import pytest
import sympy as sp
from click.testing import CliRunner

import exactquiver as eq
from exactquiver.cli.dimension import dimension
from exactquiver.polynomial import Architecture

x1, x2, x3 = NUMBERED = sp.symbols("x1:4", real=True)
x, y, z = sp.symbols("x y z")


@pytest.mark.parametrize("ask", [Architecture.in_manifold, Architecture.in_variety])
def test_the_witness_computes_the_form_that_was_asked_for(ask):
    arch = Architecture((3, 1, 1), 2)
    assert arch.forms(ask(arch, [x3**2]).witness["weights"]) == [x3**2]
    assert arch.forms(ask(arch, "x2^2").witness["weights"]) == [x2**2]
    assert arch.forms(ask(arch, z**2).witness["weights"], (x, y, z)) == [z**2]
    assert arch.forms(ask(arch, sp.Poly(x**2, z, y, x)).witness["weights"]) == [x3**2]


def test_a_witness_has_the_values_of_a_form_in_any_of_the_inputs():
    random, arch = Random(0), Architecture((5, 3, 1), 2)
    for _ in range(12):
        names = random.choice([sp.symbols("x1:6"), sp.symbols("x y z x4 x5")])
        used = random.sample(names, random.randint(1, 3))
        form = sum(random.randint(1, 4) * random.choice(used) * variable for variable in used)
        point = [random.randint(-9, 9) for _ in names]
        first, second = arch.in_manifold(form).witness["weights"].layers
        value = second * (first * sp.Matrix(point)).applyfunc(lambda v: v**2)
        assert sp.expand(value[0]) == form.subs(dict(zip(names, point, strict=True)))


@pytest.mark.parametrize("form", ["b^2", "x4^2", "x*x1", "x2*x3 + x4^2", "a*b + x1^2"])
def test_names_that_do_not_tell_their_inputs_are_refused(form):
    with pytest.raises(eq.Error, match="variables="):
        Architecture((3, 3, 1), 2).in_manifold(form)


def test_a_name_for_each_input_is_taken_in_order():
    for form, names in ("c*a + b^2", "a b c"), ("x2*x0", "x0 x1 x2"):
        variables = Architecture((3, 3, 1), 2).in_manifold(form).witness["variables"]
        assert [variable.name for variable in variables] == names.split()


def test_a_weight_is_not_taken_for_an_input():
    with pytest.raises(eq.Error, match="both a weight and an input"):
        Architecture((1, 1, 1), 2).forms([[["x1"]], [[1]]])


def test_identifiability_claims_finitely_many_weights():
    """A general ternary sextic of rank 9 has two decompositions."""
    verdict = Architecture((3, 9, 1), 6).is_identifiable()
    assert verdict.status == "proved"
    assert "from finitely many" in verdict.reason
    assert "from infinitely many" in Architecture((2, 2, 1), 2).is_identifiable().reason
    answer = json.loads(CliRunner().invoke(dimension, ["3,9,1", "--degree", "6", "--json"]).output)
    assert answer["identifiable_reason"] == verdict.reason
