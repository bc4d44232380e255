import math
import pickle
import random

import mpmath
import pytest
import sympy as sp
from flint import fmpq, fmpz

from exactquiver.errors import Error
from exactquiver.expressions.large_roots import Root, split_square, square_root, times_roots

CRASHES_SYMPY = 402164377937928602501  # 20054036450² + 1
PRIME = 2**61 - 1


@pytest.mark.parametrize("seed", range(5))
def test_split_agrees_with_factoring(seed):
    rng = random.Random(seed)
    for _ in range(100):
        n = math.prod(rng.randrange(1, 2 ** rng.choice([3, 10, 17, 32])) ** rng.randrange(1, 6) for _ in range(3))
        k, small, big = split_square(n)
        assert k * k * small * big == n
        assert all(e == 1 for _, e in fmpz(small).factor())
        assert big == 1 or (math.isqrt(big) ** 2 != big and math.gcd(big, int(fmpz.primorial_ui(2**15))) == 1)


def test_high_powers_and_large_squares_come_out():
    assert split_square(2**100001 * 3**5000 * PRIME**2) == (2**50000 * 3**2500 * PRIME, 2, 1)
    m = 10**320 + 1
    assert square_root(sp.Integer(2 * m * m)) == m * sp.sqrt(2)


def test_small_radicands_take_sympys_own_form():
    rng = random.Random(0)
    for _ in range(300):
        c, a, b = (sp.Rational(rng.randrange(1, 500), rng.randrange(1, 50)) for _ in range(3))
        c *= rng.choice([-1, 0, 1, 1 / c])
        assert times_roots(*(fmpq(x.p, x.q) for x in (c, a, b))) == c * sp.sqrt(a) * sp.sqrt(b)
    assert square_root(sp.Integer(1000003)) == sp.sqrt(1000003)


def test_large_radicands_are_in_canonical_form_and_multiply():
    rng = random.Random(1)
    pool = [fmpq(rng.getrandbits(bits) + 1, rng.getrandbits(8) + 1) for bits in (5, 20, 28, 40, 70, 200) * 2]
    for _ in range(150):
        pairs = [(rng.choice(pool), rng.choice(pool)) for _ in range(3)]
        values = [times_roots(fmpq(-3, 7), a, b) for a, b in pairs]
        assert values[0] == sp.Mul(*sp.Mul.make_args(values[0]))
        square = math.prod(fmpq(9, 49) * a * b for a, b in pairs)
        assert sp.expand(sp.Mul(*values) ** 2) == sp.Rational(int(square.p), int(square.q))


def test_a_root_behaves_as_a_positive_number():
    root, x = square_root(sp.Integer(CRASHES_SYMPY)), sp.Symbol("x")
    assert isinstance(root, Root)
    assert sp.expand((1 + root) ** 2) == CRASHES_SYMPY + 1 + 2 * root
    assert sp.simplify(1 / root) == root / CRASHES_SYMPY
    assert 20054036450 < root < 20054036451
    assert abs(-root) == root
    assert root.is_irrational
    with mpmath.workdps(60):
        assert abs(mpmath.mpf(sp.N(root, 60)) - mpmath.sqrt(CRASHES_SYMPY)) < 1e-48
        assert sp.lambdify(x, x * root, "mpmath")(1) == mpmath.sqrt(CRASHES_SYMPY)
    for module in ("math", "numpy", "sympy"):
        assert float(sp.lambdify(x, x / root, module)(2)) == pytest.approx(2 / 20054036450, rel=1e-14)
    assert float(root) == 20054036450.0


def test_a_root_of_over_4300_digits_prints_and_pickles():
    root, digits = Root(10**5000 + 1), "1" + "0" * 4999 + "1"
    assert str(2 * root) == f"2*sqrt({digits})"
    assert sp.latex(root) == rf"\sqrt{{{digits}}}"
    assert digits in sp.pretty(root, wrap_line=False)
    assert pickle.loads(pickle.dumps(2 * root)) == 2 * root


def test_negative_radicands_are_refused():
    with pytest.raises(Error, match="negative"):
        square_root(sp.Integer(-1))
