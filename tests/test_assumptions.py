"""What the package takes for granted of its libraries: private names, and behaviour that they don't promise."""

import copy
import pickle
import re
import threading
from pathlib import Path

import flint
import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb, fmpq, fmpq_mpoly_ctx, fmpq_poly
from mpmath import libmp
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from sympy.printing.latex import LatexPrinter
from sympy.printing.pycode import MpmathPrinter
from sympy.printing.str import StrPrinter

import exactquiver
import exactquiver as eq
from exactquiver.expressions import sympy_internals as internals

x, y = sp.symbols("x y")
SPACE, PLANE = (fmpq_mpoly_ctx.get(("x", n), "lex") for n in (3, 2))


def test_only_one_module_uses_the_private_names_of_sympy():
    names = "from_args|fromrep|rep|prec|assumptions|assumptions_orig|kwargs|module_format|new_rawargs|mhash|args"
    private = re.compile(
        rf"(?<!\bcontext)(?<!\bself)\._({names})\b|\b(Float|Matrix)\._new\b|__new__\(sp\.|from_coprime_ints"
        r"|sympy\.polys\.(matrices|domains)|\bsp(\.\w+)*\._[a-z]|from sympy\S* import (\([^)]*|.*)\b_[a-z]"
    )
    files = Path(exactquiver.__file__).parent.rglob("*.py")
    assert [file.name for file in files if private.search(file.read_text("utf-8"))] == ["sympy_internals.py"]


def test_sympy_builds_a_product_from_ordered_factors_as_its_constructor_would():
    product = y**2 * sp.sqrt(3) * x / 5
    assert product.args[0] == sp.Rational(1, 5)
    assert internals.ordered_product(list(product.args), True) == product
    assert internals.ordered_product([x], True) is x
    assert internals.ordered_product([], True) is sp.S.One


def test_sympy_builds_a_root_and_a_fraction_without_evaluating_them():
    root = internals.squarefree_root(6)
    assert (root, hash(root), root * root) == (sp.sqrt(6), hash(sp.sqrt(6)), 6)
    assert internals.sympy_rational(fmpq(1, 2)) is sp.S.Half
    assert internals.sympy_rational(fmpq(-3)).is_Integer


@pytest.mark.parametrize("entry", [sp.Integer(3), sp.Rational(1, 3), sp.sqrt(3)])
def test_a_sympy_matrix_is_its_nonzero_entries_over_the_smallest_domain(entry):
    rows = [[0, 0], [entry, 0]]
    built, usual = internals.sympy_matrix(rows, (2, 2)), sp.ImmutableMatrix(rows)
    assert (built, hash(built), built._rep.domain) == (usual, hash(usual), usual._rep.domain)


def test_sympy_keeps_the_assumptions_that_were_declared():
    assert internals.declared_assumptions(sp.Symbol("a", positive=True)) == {"positive": True}
    assert {"commutative", "integer", "positive", "real"} <= set(internals.ASSUMPTIONS)
    assert internals.declared_assumptions(sp.Function("h")) == {}
    declared = internals.declared_assumptions(sp.Function("h", real=True))
    assert declared | {"commutative": True} == sp.Symbol("a", real=True).assumptions0


def test_a_sympy_float_keeps_its_precision_in_bits():
    assert list(map(internals.float_bits, [x, 0.1 * x, 0.1 * x + sp.Float("0.1", precision=200)])) == [0, 53, 200]
    assert internals.binary_float(libmp.from_man_exp(3, -1), 80) == sp.Float(1.5, precision=80)


def test_sympy_printers_have_the_hooks_that_ours_use():
    class Levels(StrPrinter):
        def _print_Symbol(self, symbol):
            return str(self._print_level)

    assert (Levels().doprint(x), Levels().doprint(sp.sin(x))) == ("1", "sin(2)")
    assert LatexPrinter()._do_exponent("a", None) == "a"
    assert LatexPrinter()._do_exponent("a", "2") == r"\left(a\right)^{2}"
    assert internals.imported(MpmathPrinter(), "mpmath.sqrt") == "mpmath.sqrt"


def test_an_mpf_is_a_sign_a_mantissa_an_exponent_and_a_length():
    assert mpmath.mpf(-0.75)._mpf_ == (1, 3, -2, 2)
    assert mpmath.mpf(0)._mpf_ == (0, 0, 0, 0)
    for special in ("inf", "-inf", "nan"):
        _, mantissa, exponent, _ = mpmath.mpf(special)._mpf_
        assert not mantissa
        assert exponent


def test_mpmath_rounds_only_when_it_is_given_a_precision():
    matrix = mpmath.matrix(1, 1)
    matrix[0, 0] = mpmath.mp.make_mpf(libmp.from_man_exp(2**200 + 1, 0))
    assert int(matrix[0, 0]) == 2**200 + 1
    assert libmp.from_man_exp(0b10111, 0, 3, "n") == libmp.from_int(0b11000)
    assert all(libmp.prec_to_dps(libmp.dps_to_prec(digits)) == digits for digits in range(1, 2000))


def test_our_mpf_keeps_its_digits_through_pickle():
    W = eq.Representation.from_layers([[["1/3"]]], bias=False).to("mp", digits=60)
    long = eq.Loss([[1]], [[0]])(eq.Network(W, {}))
    assert isinstance(long, mpmath.mpf)
    assert pickle.loads(pickle.dumps(long)) == copy.deepcopy(long) == long != +long


def test_flint_has_one_precision_for_all_threads_and_restores_it():
    before, seen = flint.ctx.prec, []
    with pytest.raises(ZeroDivisionError), flint.ctx.workprec(300):  # noqa: PT012
        thread = threading.Thread(target=lambda: seen.append(flint.ctx.prec))
        thread.start()
        thread.join()
        fmpq(1) / 0
    assert (seen, flint.ctx.prec) == ([300], before)


@pytest.mark.parametrize("ball", [arb(0, 1), arb.nan()])
def test_a_comparison_of_balls_is_false_unless_it_is_certain(ball):
    assert not any([ball < 0, ball <= 0, ball == 0, ball != 0, ball >= 0, ball > 0])


def test_a_ball_rounds_in_operations_but_not_when_it_is_built_or_read():
    long = 2**100 + 0b11 * 2**46 + 1
    ball = arb((long, 0))
    assert ball.is_exact()
    assert arb(ball).mid().man_exp() == (long, 0)
    assert (+ball).contains(ball)
    assert (+ball).mid() == 2**100  # towards zero
    assert ball.upper().is_exact()
    assert ball.upper() >= ball


def test_a_ball_is_not_finite_outside_the_real_domain():
    values = [arb(-8).root(3), arb(0, 1).sqrt(), arb(0).log(), arb(2).asin(), arb(-1).fac(), 1 / arb(0, 1)]
    assert not any(value.is_finite() for value in values)


@pytest.mark.parametrize("method", ["factor", "factor_squarefree"])
def test_flint_factors_are_primitive_with_positive_leading_coefficients(method):
    a, b, _ = SPACE.gens()
    for u, v in [(a, b), (fmpq_poly([0, 1]), fmpq_poly([1]))]:
        content, factors = getattr((v / 3 - u / 2) ** 2 * (10 * v - 5 * u), method)()
        assert content == fmpq(-5, 36)
        assert sorted(factors, key=lambda pair: pair[1]) == [(u - 2 * v, 1), (3 * u - 2 * v, 2)]


def test_flint_moves_variables_by_a_mapping_only_between_different_contexts():
    (a, _, c), (u, v) = SPACE.gens(), PLANE.gens()
    assert (a**2 + c).project_to_context(PLANE, mapping={0: 1, 2: 0}) == v**2 + u
    assert u.project_to_context(PLANE, mapping={0: 1, 1: 0}) == u
    assert fmpq_mpoly_ctx.get(("x", 2), "lex") is PLANE


def test_numpy_restores_its_buffer_size_with_its_error_state_and_keeps_both_by_thread():
    before, seen = (np.getbufsize(), np.geterr()), []
    entered, looked = threading.Event(), threading.Event()

    def change():
        with np.errstate(all="raise"):
            np.setbufsize(512)
            entered.set()
            looked.wait()
        seen.append((np.getbufsize(), np.geterr()))

    thread = threading.Thread(target=change)
    thread.start()
    entered.wait(60)
    seen.append((np.getbufsize(), np.geterr()))
    looked.set()
    thread.join()
    assert seen == [before, before]


def test_a_read_only_strided_view_cannot_be_made_writable():
    view = np.lib.stride_tricks.as_strided(np.zeros((2, 2)), writeable=False)
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True


def test_safetensors_checks_the_header_against_the_file_when_it_opens_it(tmp_path):
    path = tmp_path / "a.safetensors"
    save_file({"a": np.zeros(4)}, path)
    whole = path.read_bytes()
    for damaged in (whole[:-1], whole.replace(b"[4]", b"[5]")):
        path.write_bytes(damaged)
        with pytest.raises(SafetensorError):
            safe_open(path, "numpy")
