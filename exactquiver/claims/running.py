"""A claim, and the result of running it."""

import inspect
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import wraps
from pkgutil import resolve_name
from typing import Any, NamedTuple

import exactquiver as eq
from exactquiver.claims import documents, users
from exactquiver.claims.markup import plain
from exactquiver.claims.working import Working
from exactquiver.display import Boxed
from exactquiver.prover import THEOREMS

_EXPECTED = ("proved", "supported", "refuted")  # a function that fails is undecided, so that is never as expected
_COLLECTING: ContextVar[tuple[str, list["Claim"]] | None] = ContextVar("collecting", default=None)


@dataclass(frozen=True)
class Claim:
    """A statement, the function that decides it, and what that verdict takes on trust.

    `expected` and `expected_correction` are statuses to compare the results with. They never enter a verdict.
    `our_reading` marks a refuted statement that the sources don't print, and which is therefore no erratum.
    A claim that isn't `ours` is a user's, from the `file` that defines its function.
    """

    id: str
    statement: str
    decide: Callable[..., Any]
    expected: str
    expected_correction: str
    trusts: tuple[str, ...]
    our_reading: bool = False
    ours: bool = True
    file: str | None = None

    @property
    def kind(self) -> str:
        """Whether this is a "statement" that should hold, an "erratum" of the sources, or a "reading" of our own."""
        if not self.ours:
            return "statement"
        return "reading" if self.our_reading else "erratum" if self.expected == "refuted" else "statement"

    def __reduce__(self) -> tuple[Any, ...]:
        # A claim takes the name of its function, so pickle can't find the function by that name.
        return resolve_name, (f"{self.decide.__module__}:{self.decide.__qualname__}",)

    def run(self) -> "Result":
        """Work through the claim afresh. An `eq.Error`, or any fault in a user's function, leaves it undecided."""
        start = time.perf_counter()
        work = Working(self.statement, trusted=list(self.trusts))
        faults = eq.Error if self.ours else BaseException
        stopped = None
        try:
            self.decide(work) if self.ours else users.fill(work, self.decide)
        except KeyboardInterrupt:
            raise
        except faults as error:
            stopped = eq.Verdict("undecided", "instance", str(error) if self.ours else users.failure(error, self.file))
        for part in filter(None, (work, work.corrected)):
            if stopped is not None:
                part.cross_check("The working was cut short", stopped)
            if not self.ours:
                users.require_evidence(part)
        return Result(self, work, time.perf_counter() - start)


class CoqProof(NamedTuple):
    """The name of a `theorem` that Coq has checked, and the `axioms` on which it depends."""

    theorem: str
    axioms: tuple[str, ...]

    @property
    def trusts(self) -> tuple[str, ...]:
        """What is left to trust."""
        axioms = [f"The axioms {', '.join(self.axioms)}."] * bool(self.axioms)
        return "Coq's kernel.", *axioms, f"That the Coq theorem {self.theorem} says what the claim says."


@dataclass(frozen=True, repr=False)
class Result(Boxed):
    """One run of a claim."""

    claim: Claim
    working: Working
    seconds: float
    coq: CoqProof | None = None

    def with_coq(self, theorem: str, axioms: Iterable[str]) -> "Result":
        """This result, once Coq has checked the claim as `theorem`. The status stays that of the working."""
        return replace(self, coq=CoqProof(theorem, tuple(axioms)))

    def with_certificates_in_coq(self) -> "Result":
        """This result, once Coq has checked each of its certificates. Raises an `Error` unless it accepts them all."""
        try:
            return replace(self, working=users.with_coq(self.working, set()))
        except eq.Error as error:
            raise type(error)(f"Coq didn't confirm {self.claim.id}: {error}") from None

    @property
    def trusts(self) -> tuple[str, ...]:
        """What the verdict and an erratum's corrected one take on trust, with the formulas marked."""
        if self.coq:
            return self.coq.trusts
        return tuple(dict.fromkeys(self.working.trusts + (self.corrected.trusts if self.corrected else ())))

    @property
    def checked_by(self) -> tuple[str, ...]:
        """Those of "computation", "kernel" and "coq" that gave a verdict in this run, a corrected one included."""
        ran = {*self.working.checked_by, *(self.corrected.checked_by if self.corrected else ())}
        return tuple(name for name in documents.CHECKERS if name in ran or (name == "coq" and self.coq))

    @property
    def verdict(self) -> eq.Verdict:
        """The verdict on the statement as printed."""
        verdict = self.working.verdict
        return replace(verdict, trusts=tuple(map(plain, self.trusts))) if self.coq else verdict

    @property
    def corrected(self) -> Working | None:
        """An erratum's corrected statement, with its steps and verdict."""
        return self.working.corrected

    @property
    def surprises(self) -> tuple[str, ...]:
        """The computed statuses that the claim doesn't expect. Our missing correction counts as undecided."""
        pairs = [(self.verdict.status, self.claim.expected)]
        if self.corrected or (self.claim.ours and self.claim.expected == "refuted"):
            status = self.corrected.verdict.status if self.corrected else "undecided"
            pairs.append((status, self.claim.expected_correction))
        return tuple(computed for computed, expected in pairs if computed != expected)

    @property
    def as_expected(self) -> bool:
        """Whether the verdict, and an erratum's corrected one, are those that the claim expects."""
        return not self.surprises

    document = documents.result


def claim(
    id: str,
    statement: str,
    *,
    expected: str = "proved",
    expected_correction: str = "proved",
    trusts: str | Iterable[str] = (),
    our_reading: bool = False,
) -> Callable[[Callable[..., Any]], Claim]:
    """Make a claim of a function, for `exactquiver verify FILE.py` or the claim's own `run()`.

    The function returns a verdict, or a list or dictionary of verdicts that must all hold. Or it takes a `work` and
    fills that in. `statement` is prose, with formulas between dollar signs. A statement that should be false has
    `expected="refuted"`, and `trusts` are sentences that name what the argument uses and nothing checks.

    >>> @claim("sum", "Two and two make four.")
    ... def two_and_two(work):
    ...     work.equal("2 + 2", 2 + 2, 4)
    >>> two_and_two.run().verdict.status
    'proved'
    """
    trusted = tuple(trusts) if isinstance(trusts, Iterable) and not isinstance(trusts, str) else (trusts,)
    if not all(isinstance(text, str) and text.strip() for text in (id, statement, *trusted)):
        raise eq.Error(
            'a claim\'s id, statement and trusts are text, as in @eq.claim("sum", "Two and two make four.").'
        )
    if expected not in _EXPECTED or expected_correction not in _EXPECTED:
        raise eq.Error(f'the claim {id} must expect "proved", "supported" or "refuted".')

    def made(decide: Callable[..., Any]) -> Claim:
        if not callable(decide):
            raise eq.Error(f"the claim {id} must be put on a function, not on a {type(decide).__name__}.")
        ours = str(getattr(decide, "__module__", "")).startswith(f"{__package__}.")
        file = getattr(getattr(inspect.unwrap(decide), "__code__", None), "co_filename", None)
        prose, *sentences = (" ".join(text.split()) for text in (statement, *trusted))
        new = Claim(id, prose, decide, expected, expected_correction, tuple(sentences), our_reading, ours, file)
        if (collection := _COLLECTING.get()) and collection[0] == _running_module():
            collection[1].append(new)
        return new

    return made


@contextmanager
def collecting(module: str) -> Iterator[list[Claim]]:
    """Gather the claims that a module makes as it runs, and not those of the modules that it imports.

    The module's names wouldn't do: a claim whose function's name is used again would go unchecked.
    """
    made: list[Claim] = []
    token = _COLLECTING.set((module, made))
    try:
        yield made
    finally:
        _COLLECTING.reset(token)


def _running_module() -> str | None:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals.get("__name__") if frame else None


def theorem(id: str) -> Callable[[Callable[[Working], None]], Claim]:
    """Make a `Claim` of `eq.theorem(id)`, in the theorem's own words. The function adds cross-checks of the library."""

    def made(cross_check: Callable[[Working], None]) -> Claim:
        @wraps(cross_check)
        def decide(work: Working) -> None:
            work.certify(eq.theorem(id))
            cross_check(work)

        return claim(id, THEOREMS[id].statement)(decide)

    return made
