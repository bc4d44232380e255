"""A claim, and the result of running it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import wraps
from pkgutil import resolve_name
from typing import Any, NamedTuple

import exactquiver as eq
from exactquiver.claims import documents
from exactquiver.claims.markup import plain
from exactquiver.claims.working import Working
from exactquiver.display import Boxed
from exactquiver.prover import THEOREMS


@dataclass(frozen=True)
class Claim:
    """A statement, the function that decides it, and what that verdict takes on trust.

    `expected` and `expected_correction` are statuses to compare the results with. They never enter a verdict.
    `our_reading` marks a refuted statement that the sources don't print, and which is therefore no erratum.
    """

    id: str
    statement: str
    decide: Callable[[Working], None]
    expected: str
    expected_correction: str
    trusts: tuple[str, ...]
    our_reading: bool = False

    @property
    def kind(self) -> str:
        """Whether this is a "statement" that should hold, an "erratum" of the sources, or a "reading" of our own."""
        return "reading" if self.our_reading else "erratum" if self.expected == "refuted" else "statement"

    def __reduce__(self) -> tuple[Any, ...]:
        # A claim takes the name of its function, so pickle can't find the function by that name.
        return resolve_name, (f"{self.decide.__module__}:{self.decide.__qualname__}",)

    def run(self) -> "Result":
        """Work through the claim afresh. An `eq.Error` on the way leaves it undecided."""
        start = time.perf_counter()
        work = Working(self.statement, trusted=list(self.trusts))
        try:
            self.decide(work)
        except eq.Error as error:
            stopped = eq.Verdict("undecided", "instance", str(error))
            for unfinished in (work, work.corrected):
                if unfinished is not None:
                    unfinished.cross_check("The working was cut short", stopped)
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
        return (*sorted(ran), *["coq"] * bool(self.coq))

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
        """The computed statuses that the catalogue doesn't expect. A missing correction counts as undecided."""
        pairs = [(self.verdict.status, self.claim.expected)]
        if self.claim.expected == "refuted":
            status = self.corrected.verdict.status if self.corrected else "undecided"
            pairs.append((status, self.claim.expected_correction))
        return tuple(computed for computed, expected in pairs if computed != expected)

    @property
    def as_expected(self) -> bool:
        """Whether the verdict, and an erratum's corrected one, are those that the catalogue expects."""
        return not self.surprises

    document = documents.result


def claim(
    id: str,
    statement: str,
    *,
    expected: str = "proved",
    expected_correction: str = "proved",
    trusts: tuple[str, ...] = (),
    our_reading: bool = False,
) -> Callable[[Callable[[Working], None]], Claim]:
    """Make a `Claim` of a function that fills in a `Working`. An erratum has `expected="refuted"`.

    >>> @claim("sum", "Two and two make four.")
    ... def two_and_two(work):
    ...     work.equal("2 + 2", 2 + 2, 4)
    >>> two_and_two.run().verdict.status
    'proved'
    """
    return lambda decide: Claim(id, statement, decide, expected, expected_correction, trusts, our_reading)


def theorem(id: str) -> Callable[[Callable[[Working], None]], Claim]:
    """Make a `Claim` of `eq.theorem(id)`, in the theorem's own words. The function adds cross-checks of the library."""

    def made(cross_check: Callable[[Working], None]) -> Claim:
        @wraps(cross_check)
        def decide(work: Working) -> None:
            work.certify(eq.theorem(id))
            cross_check(work)

        return claim(id, THEOREMS[id].statement)(decide)

    return made
