"""Square roots of rationals of any size, as SymPy expressions.

SymPy's `sqrt` factors its argument. That is slow, and in SymPy 1.14 it raises when a Fermat split leaves a composite
factor, or overflows a float. So SymPy only sees radicands that trial division factors, and `Root` holds the rest.
"""

from functools import lru_cache
from math import gcd, isqrt
from typing import Any

import sympy as sp
from flint import fmpq, fmpz
from mpmath import libmp

from exactquiver.errors import Error
from exactquiver.expressions.sympy_internals import (
    binary_float,
    coprime_fraction,
    imported,
    ordered_product,
    squarefree_root,
)

_TRIAL_BOUND = 2**15  # SymPy divides by the primes up to here
_PRIMORIAL = fmpz.primorial_ui(_TRIAL_BOUND)  # type: ignore[arg-type]  # its stub omits @staticmethod


@lru_cache(maxsize=4096)
def split_square(n: int) -> tuple[int, int, int]:
    """Write n > 0 as k²·small·big, without factoring it.

    `small` is squarefree and safe for SymPy's `sqrt`. `big` is 1, or a non-square with no prime factor below 2¹⁵.

    >>> split_square(12 * (2**61 - 1))
    (2, 3, 2305843009213693951)
    """
    if n <= 0:
        raise Error("Only a positive integer splits into a square and a radicand.")
    rest, k, small = fmpz(n), fmpz(1), fmpz(1)
    primes = rest.gcd(_PRIMORIAL)
    while primes != 1:
        if rest % (primes * primes):
            paired = small.gcd(primes)
            rest, k, small = rest // primes, k * paired, small * primes // (paired * paired)
        else:
            # Repeated squaring takes 2^100000 apart in a few passes.
            root = primes
            while rest % root**4 == 0:
                root *= root
            rest, k = rest // (root * root), k * root
        primes = rest.gcd(primes)
    if rest.is_square():
        return int(k * rest.isqrt()), int(small), 1
    if rest < _TRIAL_BOUND**2:  # so it is prime
        return int(k), int(small * rest), 1
    return int(k), int(small), int(rest)


class Root(sp.AtomicExpr):
    """The positive square root of an integer that is too large to factor. `sqrt` makes one when it is needed.

    >>> root = Root(2**61 - 1)
    >>> root, root**2
    (sqrt(2305843009213693951), 2305843009213693951)
    """

    __slots__ = ("radicand",)
    radicand: int

    is_number = True
    is_commutative = True
    is_positive = True
    is_algebraic = True

    def __new__(cls, radicand: int) -> "Root":
        if radicand <= 0:
            raise Error("A Root needs a positive integer.")
        root = super().__new__(cls)
        root.radicand = int(radicand)
        return root

    def __getnewargs__(self) -> tuple[int]:
        return (self.radicand,)

    def _hashable_content(self) -> tuple[int]:
        return (self.radicand,)

    def _eval_is_rational(self) -> bool:
        return fmpz(self.radicand).is_square()

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        if not exponent.is_Integer:
            return None
        half, odd = divmod(int(exponent), 2)
        whole = sp.Integer(self.radicand) ** half
        return whole * self if odd else whole

    def _eval_evalf(self, prec: int) -> sp.Float:
        radicand = libmp.from_int(self.radicand, prec + 20, libmp.round_nearest)  # with guard bits
        return binary_float(libmp.mpf_sqrt(radicand, prec, libmp.round_nearest), prec)

    def _digits(self) -> str:
        return str(fmpz(self.radicand))  # Python's own `str` stops at 4,300 digits

    def _sympystr(self, printer: Any) -> str:
        return f"sqrt({self._digits()})"

    def _sympyrepr(self, printer: Any) -> str:
        return f"Root({self._digits()})"

    def _latex(self, printer: Any) -> str:
        return rf"\sqrt{{{self._digits()}}}"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(sp.sqrt(sp.Symbol(self._digits()), evaluate=False))

    def _pythoncode(self, printer: Any) -> str:
        # Dividing integers rounds once, and raises on overflow where a float literal would become inf.
        return f"({isqrt(self.radicand << 256):#x}/2**128)"

    _lambdacode = _numpycode = _pythoncode

    def _mpmathcode(self, printer: Any) -> str:
        return f"{imported(printer, 'mpmath.sqrt')}({self.radicand:#x})"


def square_root(q: sp.Rational) -> sp.Expr:
    """The square root of a rational q ≥ 0, of any size.

    >>> square_root(sp.Rational(8, 3))
    2*sqrt(6)/3
    """
    if q.p < 0:
        raise Error("A negative number has no real square root.")
    return times_roots(fmpq(1), fmpq(q.p, q.q), fmpq(1)) if q.p else sp.S.Zero


def rational_power(q: sp.Rational, exponent: sp.Expr) -> sp.Expr:
    """A rational q > 0, of any size, to a power.

    >>> rational_power(sp.Rational(8 * (2**61 - 1) ** 3, 27), sp.Rational(1, 3))
    4611686018427387902/3
    """
    result = sp.S.One
    for n, e in (q.p, exponent), (q.q, -exponent):
        big = fmpz(n)
        while (primes := big.gcd(_PRIMORIAL)) != 1:
            big //= big.gcd(primes**64)  # a high power, so that there are few passes
        if big < _TRIAL_BOUND**2:
            big = fmpz(1)
        elif e.is_Rational and e.q <= big.bit_length() and (root := big.root(e.q)) ** e.q == big:
            result *= sp.Integer(int(root)) ** e.p
        else:
            result *= Root(int(big)) ** (2 * e)
        result *= sp.Integer(n // int(big)) ** e
    return result


def is_large(q: sp.Rational) -> bool:
    """Whether SymPy might fail to factor q."""
    return bool(max(abs(q.p), q.q) >= _TRIAL_BOUND**2)


def times_roots(c: fmpq, a: fmpq, b: fmpq) -> sp.Expr:
    """c·√a·√b for a, b > 0, in the form that SymPy would give it, but without SymPy's evaluation.

    >>> times_roots(fmpq(1, 5), fmpq(6), fmpq(1, 2))
    sqrt(3)/5
    """
    if not c:
        return sp.S.Zero
    outside_a, small_a, big_a = _split_ratio(int(a.p), int(a.q))
    outside_b, small_b, big_b = _split_ratio(int(b.p), int(b.q))
    paired = gcd(small_a, small_b)
    small = small_a * small_b // (paired * paired)
    factors = [_small_root(small)] if small != 1 else []
    if big_a == big_b:
        paired *= big_a
    else:
        factors += [_big_root(big) for big in sorted((big_a, big_b)) if big != 1]
    c = c * outside_a * outside_b * paired
    if c != 1:
        factors.insert(0, coprime_fraction(int(c.p), int(c.q)))
    return ordered_product(factors, True)


@lru_cache(maxsize=4096)
def _split_ratio(p: int, q: int) -> tuple[fmpq, int, int]:
    k, small, big = split_square(p * q)
    return fmpq(k, q), small, big


_small_root = lru_cache(maxsize=4096)(squarefree_root)
_big_root = lru_cache(maxsize=4096)(Root)
