"""Radial and pointwise activations, and their conjugates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction

from exactquiver.arithmetic import Jacobian, Matrix, located, read_expression
from exactquiver.displayed import Typeset
from exactquiver.errors import Error, Undecided
from exactquiver.exact import Profile, X, field, metered, requirements, to_sympy
from exactquiver.expressions import Defined, Undefined, brief, parts, replaced, tree
from exactquiver.quivers import Immutable

Pullback = Callable[[Matrix], tuple[Matrix, Matrix | None]]
"""From the loss's gradient at an activation's value: that at its argument, and that at its shift if it has one."""

_r = sp.Symbol("r", real=True)
_x = sp.Symbol("x", real=True)


def _usual(x: sp.Symbol) -> dict[str, sp.Expr]:
    return {"identity": x, "sigmoid": 1 / (1 + sp.exp(-x)), "tanh": sp.tanh(x), "relu": sp.Max(x, 0)}


@lru_cache(maxsize=256)
def _profile(expression: sp.Expr) -> Profile:
    return Profile(expression)


@lru_cache(maxsize=256)
@metered
def _with_its_domain(expression: sp.Expr) -> sp.Expr:
    """`expression`, with a factor `Defined` for each requirement that its normal form cancels."""
    if expression.has(Defined):  # in one form, so that a saved activation equals the one that is loaded
        expression = replaced(expression, lambda e: e)
    node, backend = tree(expression), field()
    if parts(expression):
        with suppress(Undecided):
            lost = requirements(backend.formula(node)) - requirements(backend.evaluate(node))
            return expression * sp.Mul(*(Defined(to_sympy(x)) for x in lost))
    return expression


class Activation(Immutable, Typeset, ABC):
    """A map from a vertex's space to itself."""

    @abstractmethod
    def apply(self, v: Matrix, shift: Matrix | None, slack: Any, differentiate: bool) -> tuple[Matrix, Pullback]:
        """The value at each column of v, and if `differentiate` a usable pullback."""

    def may_jump(self, shifted: bool) -> bool:
        """Whether it may be discontinuous, so that rounding near a jump needs watching."""
        return False

    @property
    @abstractmethod
    def symbols(self) -> frozenset[Any]:
        """The parameters and undefined functions that it depends on."""

    @abstractmethod
    def substituted(self, backend: Any, values: Mapping[Any, sp.Basic]) -> Activation: ...


class Profiled(Activation):
    """An activation made from one function h of one variable. It is undefined wherever h, as it was written, is."""

    NAMES: ClassVar[dict[str, sp.Expr]]
    VARIABLE: ClassVar[sp.Symbol]

    def __init__(self, h: Any, variable: sp.Symbol | str | None = None) -> None:
        with located(f"{type(self).__name__} activation"):
            expression, self.variable = self._read(h, variable)
            self.expression = _with_its_domain(expression)
        named = self.expression.xreplace({self.variable: self.VARIABLE}) if not self.symbols else None
        self.name = next((name for name, known in self.NAMES.items() if known == named), None)

    def _read(self, h: Any, variable: Any) -> tuple[sp.Expr, sp.Symbol]:
        if isinstance(h, str):
            name = h.strip().lower().replace("-", "_").replace(" ", "_")
            if name in self.NAMES:
                return self.NAMES[name], self.VARIABLE
            if len(name) > 1 and name.isidentifier() and variable is None and name == h.strip().lower():
                raise Error(
                    f"there is none named {h!r}. Choose from {', '.join(self.NAMES)}, or give a formula, or a "
                    "sympy.Function for an unknown one."
                )
        if isinstance(h, sp.Lambda) and len(h.variables) == 1:
            return h.expr, h.variables[0]
        if isinstance(h, sp.FunctionClass):
            return h(self.VARIABLE), self.VARIABLE
        if callable(h) and not isinstance(h, sp.Basic):
            raise Error("give a name, a SymPy expression or a sympy.Function, not a Python function.")
        expression = read_expression(h)[0]
        found = sorted(expression.free_symbols, key=str)
        if variable is not None:
            name = getattr(variable, "name", variable)
            return expression, next((s for s in found if s.name == name), sp.Symbol(str(name), real=True))
        if len(found) > 1:
            raise Error(f"{brief(expression)} has several symbols. Say which is the argument, with variable=.")
        if isinstance(h, str) and expression.is_Symbol and expression != self.VARIABLE:
            raise Error(
                f"the name {expression} alone is ambiguous. For an unknown function give "
                f'sympy.Function("{expression}"). '
                f'For the identity give "identity", or add variable="{expression}".'
            )
        return expression, found[0] if found else self.VARIABLE

    @cached_property
    def profile(self) -> Profile:
        # A symbol's assumptions are dropped: with a shift, a radius that was declared positive can be negative.
        binary = {x: sp.Rational(x) for x in self.expression.atoms(sp.Float)}
        return _profile(self.expression.xreplace({self.variable: X, **binary}))

    @cached_property
    def symbols(self) -> frozenset[Any]:
        functions = {call.func for call in self.expression.atoms(AppliedUndef)}
        return frozenset(self.expression.free_symbols - {self.variable} | functions)

    def substituted(self, backend: Any, values: Mapping[Any, sp.Basic]) -> Self:
        mine = {name: value for name, value in values.items() if name in self.symbols}
        if not mine:
            return self
        clash = any(self.variable in value.free_symbols for value in mine.values())
        variable = sp.Dummy(self.variable.name, real=True) if clash else self.variable
        symbols = {self.variable: variable, **mine}

        def change(e: sp.Basic) -> sp.Basic:
            if not isinstance(e, sp.Derivative | sp.Subs):
                return mine[e.func](*e.args) if e.func in mine else symbols.get(e, e)
            e = e.xreplace(symbols)
            for function in (name for name in mine if isinstance(name, UndefinedFunction)):
                e = e.replace(function, mine[function]).doit()
            return e

        expression = replaced(self.expression, change)
        if expression is sp.nan:
            raise Undefined(f"{self!r} is undefined at these values.")
        return type(self)(sp.Lambda(variable, expression))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.profile.expression == other.profile.expression

    def __hash__(self) -> int:
        return hash(self.name or self.profile.expression)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.expression, self.variable)

    def __repr__(self) -> str:
        variable = f", variable={self.variable.name!r}" if self.expression.free_symbols - {self.variable} else ""
        return f"{type(self).__name__}({self.name or brief(self.expression)!r}{variable})"


class Radial(Profiled):
    """v ↦ h(|v| - t)·v/|v|, and 0 at v = 0, where t is the vertex's shift if it has one.

    h is an expression in one symbol, an undefined `sympy.Function`, or one of the names "identity", "squash",
    "sigmoid", "tanh", "relu" and "step_relu". If the expression has parameters, `variable` names its argument.

    >>> Radial("r^2/(1 + r^2)")
    Radial('squash')
    """

    VARIABLE = _r
    NAMES: ClassVar = {**_usual(_r), "squash": _r**2 / (1 + _r**2), "step_relu": sp.Piecewise((_r, _r >= 1), (0, True))}

    def local(self, v: Matrix, shift: Matrix | None, slack: Any, differentiate: bool) -> tuple[Matrix, Any]:
        return v.radial(self.profile, shift, slack, differentiate)

    def apply(self, v: Matrix, shift: Matrix | None, slack: Any, differentiate: bool) -> tuple[Matrix, Pullback]:
        value, jacobian = self.local(v, shift, slack, differentiate)
        return value, lambda g: radial_pullback(jacobian, g, shift is not None)

    def may_jump(self, shifted: bool) -> bool:
        return shifted or self.profile.jumps_at_origin or bool(self.profile.switches)


def radial_pullback(jacobian: Jacobian, g: Matrix, shifted: bool) -> tuple[Matrix, Matrix | None]:
    """(λ·I + μ·w·wᵀ)·g for each sample, and the sum over the samples of ν·wᵀg."""
    w, lam, mu, nu = jacobian
    along = w.column_dots(g)
    return g * lam + w * (mu * along), nu @ along.T if shifted else None


class Pointwise(Profiled):
    """h applied to each coordinate: an expression, or "identity", "relu", "sigmoid", "tanh" or "square".

    >>> Pointwise("x^3")
    Pointwise('x**3')
    """

    VARIABLE = _x
    NAMES: ClassVar = {**_usual(_x), "square": _x**2}

    def apply(self, v: Matrix, shift: Matrix | None, slack: Any, differentiate: bool) -> tuple[Matrix, Pullback]:
        value, *slope = v.pointwise(self.profile, slack, differentiate)
        return value, lambda g: (g * slope[0], None)

    def may_jump(self, shifted: bool) -> bool:
        return bool(self.profile.switches)


class Conjugated(Activation):
    """G∘a∘G⁻¹, which a change of basis makes of an activation a that it doesn't commute with."""

    def __init__(self, inner: Activation, matrix: Matrix, inverse: Matrix) -> None:
        self.inner, self.matrix, self.inverse = inner, matrix, inverse

    def apply(self, v: Matrix, shift: Matrix | None, slack: Any, differentiate: bool) -> tuple[Matrix, Pullback]:
        G, inverse = v.arithmetic.convert(self.matrix), v.arithmetic.convert(self.inverse)
        if slack:
            slack.changed(inverse.array, v.array)
        value, inner = self.inner.apply(inverse @ v, shift, slack, differentiate)
        if slack:
            slack.changed(G.array, value.array)

        def pullback(g: Matrix) -> tuple[Matrix, Matrix | None]:
            delta, at_shift = inner(G.T @ g)
            return inverse.T @ delta, at_shift

        return G @ value, pullback

    def may_jump(self, shifted: bool) -> bool:
        return self.inner.may_jump(shifted)

    @property
    def symbols(self) -> frozenset[Any]:
        return self.inner.symbols | self.matrix.symbols()

    def substituted(self, backend: Any, values: Mapping[Any, sp.Basic]) -> Conjugated:
        matrices = self.matrix.substituted(backend), self.inverse.substituted(backend)
        return Conjugated(self.inner.substituted(backend, values), *matrices)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Conjugated) or self.inner != other.inner:
            return False
        a, b = self.matrix, other.matrix
        return (a.shape, a.arithmetic) == (b.shape, b.arithmetic) and a.equals(b)

    def __hash__(self) -> int:
        return hash(self.inner)

    def __repr__(self) -> str:
        return f"Conjugated({self.inner!r})"


def innermost(activation: Activation | None) -> Activation | None:
    return innermost(activation.inner) if isinstance(activation, Conjugated) else activation
