"""Turning equations between matrices into a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec

from exactquiver.arithmetic.comparison import Domain, avoiding, difference, divisors, shown
from exactquiver.arithmetic.decide import conditions_of, is_unrestricted, require_somewhere_defined
from exactquiver.arithmetic.domains import is_marked
from exactquiver.arithmetic.exact import EXACT
from exactquiver.arithmetic.matrix import Arithmetic, Matrix
from exactquiver.arithmetic.reading import read_scalar
from exactquiver.arithmetic.scalar import Factor
from exactquiver.errors import Error, Undecided
from exactquiver.quivers.quiver import edge_name
from exactquiver.quivers.representation import Representation
from exactquiver.verdict import Scope, Verdict

P = ParamSpec("P")


class Equation(NamedTuple):
    """Two matrices that should be equal. Rounded ones are compared relative to their size and that of `sizes`."""

    name: str
    left: Matrix
    right: Matrix
    sizes: Sequence[Matrix] = ()
    domain: Domain | None = None


def by_edge(name: str, a: Representation, b: Representation, *sizes: Representation) -> Iterator[Equation]:
    for (j, i), block in a.blocks.items():
        layers = [W.blocks[k, i] for W in (a, *sizes) for k in a.quiver.incoming(i)]
        yield Equation(f"{name} on {edge_name((j, i))}", block, b.blocks[j, i], layers)


def or_undecided(check: Callable[P, Verdict]) -> Callable[P, Verdict]:
    """Make a check answer "undecided" where it meets a limit or a number that it can't decide."""

    @wraps(check)
    def guarded(*arguments: P.args, **options: P.kwargs) -> Verdict:
        try:
            return check(*arguments, **options)
        except Undecided as error:
            return Verdict("undecided", "instance", str(error))

    return guarded


def read_tolerance(tolerance: Any, system: Arithmetic) -> Any:
    """A tolerance as a number of the arithmetic. It is 0 for exact values, whatever was asked."""
    if tolerance is None:
        return system.tolerance
    given = read_scalar(tolerance, "the tolerance").matrix
    if given.symbols() or not given.scalar() >= 0:
        raise Error(f"the tolerance must be a number, 0 or more, not {tolerance!r}.")
    return 0 if system is EXACT else system.convert(given).array[0, 0]


def holds(system: Arithmetic, tolerance: Any, scope: Scope, reason: str, assumed: Sequence[Factor] = ()) -> Verdict:
    """The verdict when every equation of a sufficient condition has been confirmed."""
    if system is EXACT:
        require_somewhere_defined(*(factor.value for factor in assumed if is_marked(factor.value)))
        return Verdict("proved", scope, reason, conditions_of(assumed))
    with system.working():
        within = f"{tolerance:.2g}" if isinstance(tolerance, float) else tolerance.str(2, radius=False)
    return Verdict("supported", "instance", f"{reason}, within a relative tolerance of {within}")


def failure(equations: Iterable[Equation], tolerance: Any) -> Verdict | None:
    """The refutation of the first equation that fails, or None. Raises `Undecided` if none fails for certain."""
    doubt = None
    for name, left, right, sizes, domain in equations:
        try:
            found = difference(left, right, tolerance, sizes, domain)
        except Undecided as error:
            doubt = doubt or Undecided(f"{name}: {error}")
            continue
        if found:
            place = {} if left.shape == (1, 1) else {"entry": found.entry}
            witness = {"equation": name, **place, "left": found.left, "right": found.right}
            witness["difference"] = found.left - found.right
            witness |= {"at": shown(found.point)} if found.point else {}
            return Verdict("refuted", "instance", f"{name} fails", witness=witness)
    if doubt:
        raise doubt
    return None


def decide(
    equations: Iterable[Equation],
    system: Arithmetic,
    tolerance: Any,
    reason: str,
    scope: Scope = "instance",
    assumed: Sequence[Factor] = (),
) -> Verdict:
    """The verdict on a statement that is equivalent to some equations."""
    tolerance = read_tolerance(tolerance, system)
    with system.working():
        allowed = avoiding(assumed)
        refuted = failure((e._replace(domain=e.domain or allowed) for e in equations), tolerance)
    return holds(system, tolerance, scope, reason, assumed) if refuted is None else refuted


def divisors_of(*weights: Representation) -> list[Factor]:
    return divisors(*(block for W in weights for block in W.blocks.values()))


def scope_of(W: Representation) -> Scope:
    """ "all weights" if every weight is a symbol of its own, free to take any real value."""
    symbols = W.symbols
    if len(symbols) != W.parameter_count or not symbols:
        return "instance"
    entries = {entry for layer in W.layers for entry in layer}
    free = entries == symbols and all(map(is_unrestricted, symbols))
    return "all weights" if free else "instance"
