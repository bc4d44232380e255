"""A SymPy atom for an exact value whose formula is too long to write out.

We hold each root once, but SymPy walks through it wherever it occurs, which takes time exponential in the nesting.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial, update_wrapper
from typing import Any

import mpmath
import sympy as sp
from mpmath.libmp import from_man_exp

from exactquiver.errors import Error
from exactquiver.expressions import on_arrays


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A generator of ours, as a function of its `symbols`."""

    generator: Any
    symbols: tuple[sp.Symbol, ...] = dataclasses.field(compare=False)


class Nested(sp.Expr):
    """An exact real number, or a function of its arguments. `N` and `subs` work on it, and `doit` writes it out."""

    __slots__ = ("recipe",)
    is_commutative = is_real = True

    def __new__(cls, recipe: Recipe, *arguments: Any) -> Any:
        result = super().__new__(cls, *map(sp.S, arguments))
        result.recipe = recipe
        return result

    @property
    def func(self) -> Any:
        return update_wrapper(partial(Nested, self.recipe), Nested, ("__name__",), ())

    @property
    def is_number(self) -> bool:
        return all(argument.is_number for argument in self.args)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.recipe, *self.args

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.recipe.generator.key, *self.args

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        from exactquiver.exact import Balls, field, is_zero, value_in
        from exactquiver.expressions import tree

        if not self.is_number:
            return None
        with suppress(Error):
            if (found := _rounded(lambda: Balls().evaluate(tree(self)), prec)) is not None:
                return found
            # No ball shows that a value is zero, or on which side of a jump it lies if it is on it.
            exact = field().evaluate(tree(self))
            return sp.S.Zero if is_zero(exact) else _rounded(lambda: value_in(Balls(), exact), prec)
        return None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return self.doit().diff(symbol)

    def doit(self, **hints: Any) -> sp.Expr:
        from exactquiver.exact import written_out

        return written_out(self.recipe.generator).xreplace(dict(zip(self.recipe.symbols, self.args, strict=True)))

    def _sympystr(self, printer: Any) -> str:
        value = self._eval_evalf(53)
        inside = ", ".join(map(printer._print, self.args)) if value is None else f"{value}..."
        return f"Nested_{self.recipe.generator.key[:6]}({inside})"

    def _latex(self, printer: Any) -> str:
        value = self._eval_evalf(53)
        inside = ", ".join(map(printer._print, self.args)) if value is None else rf"{printer._print(value)}\ldots"
        return rf"\text{{Nested}}_{{\text{{{self.recipe.generator.key[:6]}}}}}\left({inside}\right)"

    def _ccode(self, printer: Any) -> str:
        value = self._eval_evalf(mpmath.mp.prec + 16)
        return f"({printer._print(self.doit() if value is None else value)})"

    def _pythoncode(self, printer: Any) -> str:
        if self.is_number:
            return self._ccode(printer)
        slots, body = _program(self.recipe, printer)
        return f"(lambda {', '.join(slots)}: {body})({', '.join(map(printer._print, self.args))})"

    def _numpycode(self, printer: Any) -> str:
        if self.is_number:
            return self._ccode(printer)
        return on_arrays(printer, *_program(self.recipe, printer), list(map(printer._print, self.args)))

    _lambdacode = _mpmathcode = _pythoncode
    _scipycode = _numpycode

    def sort_key(self, order: Any = None) -> Any:
        keys = [part.sort_key(order) for part in (sp.Symbol(self.recipe.generator.key), *self.args)]
        return self.class_key(), (len(keys), tuple(keys)), sp.S.One.sort_key(), sp.S.One


def _rounded(enclose: Callable[[], Any], prec: int) -> sp.Float | None:
    """`prec` bits of a value, if its ball becomes that narrow as the precision rises."""
    from exactquiver.exact import precision

    for more in (0, 2, 5):
        with precision(1 << max(8, (prec + 64).bit_length()) + more):
            ball = enclose()
        if ball.is_finite() and ball.rel_accuracy_bits() > prec:
            mantissa, exponent = map(int, ball.mid().man_exp())
            return sp.Float._new(from_man_exp(mantissa, exponent, prec, "n"), prec)
    return None


@lru_cache(maxsize=64)
def _program(recipe: Recipe, printer: Any) -> tuple[list[str], str]:
    """Names for the arguments, and code that computes each part at most once, and not in a branch that isn't taken."""
    from exactquiver.exact import Steps, generator_in

    slots = sp.symbols(f"_a:{len(recipe.symbols)}")
    backend = Steps(dict(zip(recipe.symbols, slots, strict=True)))
    value = generator_in(backend, recipe.generator)
    once = printer._module_format("functools.cache")
    steps = (f"{name} := {once}(lambda: {printer._print(formula)})" for name, formula in backend.steps.items())
    return list(map(str, slots)), f"({', '.join([*steps, printer._print(value)])},)[-1]"
