"""A claim, and the result of running it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import exactquiver as eq
from exactquiver.claims.working import Working


@dataclass(frozen=True)
class Claim:
    """A statement, the function that decides it, and what that function takes on trust.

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
        work = Working(self.statement)
        try:
            self.decide(work)
        except eq.Error as error:
            stopped = eq.Verdict("undecided", "instance", str(error))
            for unfinished in (work, work.corrected):
                if unfinished is not None:
                    unfinished.cross_check("The working was cut short", stopped)
        return Result(self, work, time.perf_counter() - start)


@dataclass(frozen=True)
class Result:
    """One run of a claim."""

    claim: Claim
    working: Working
    seconds: float

    @property
    def verdict(self) -> eq.Verdict:
        """The verdict on the statement as printed."""
        return self.working.verdict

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
