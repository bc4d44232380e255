"""The answer to a question, with how far it reaches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from exactquiver.displayed import Boxed
from exactquiver.errors import Error, Undecided
from exactquiver.frozen import frozen

Status = Literal["proved", "supported", "undecided", "refuted"]
Scope = Literal["all widths", "all weights", "instance"]

STATUSES: tuple[Status, ...] = ("proved", "supported", "undecided", "refuted")
SCOPES: tuple[Scope, ...] = ("all widths", "all weights", "instance")


@dataclass(frozen=True, repr=False)
class Verdict(Boxed):
    """A `status` over a `scope`, with the `reason` for it.

    "proved" and "supported" are true, "refuted" is false and has a `witness`, and asking whether an "undecided"
    verdict is true raises an error. `conditions` are expressions that were assumed not to be zero, and
    `trusts` are sentences that name what the verdict rests on and this run didn't check. The `legend` says what a
    name in the `certificate` stands for, where that is not the symbol of the same name.

    >>> import exactquiver as eq
    >>> eq.check.equal("cos(t)^2 + sin(t)^2", 1).status
    'proved'
    """

    status: Status
    scope: Scope
    reason: str = ""
    conditions: tuple[Any, ...] = ()
    witness: dict[str, Any] | None = field(default=None, hash=False)
    certificate: Any = field(default=None, hash=False)
    trusts: tuple[str, ...] = ()
    legend: dict[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.status not in STATUSES or self.scope not in SCOPES:
            raise Error(f"a verdict has one of the statuses {STATUSES} and one of the scopes {SCOPES}.")
        self.__dict__.update(witness=frozen(self.witness), certificate=frozen(self.certificate))

    def __bool__(self) -> bool:
        if self.status == "undecided":
            raise Undecided(f"the verdict is undecided, so it is neither true nor false: {self.reason}")
        return self.status != "refuted"

    @classmethod
    def all(cls, verdicts: Iterable[Verdict]) -> Verdict:
        """The verdict on several statements together: the weakest status and scope, and all that they assume."""
        parts = list(verdicts) if isinstance(verdicts, Iterable) else []
        if not parts or not all(isinstance(part, Verdict) for part in parts):
            raise Error("Verdict.all needs a list of verdicts, with at least one: with none, nothing was checked.")
        weakest = max(parts, key=lambda part: STATUSES.index(part.status))
        if weakest.status in ("refuted", "undecided"):
            return weakest
        return cls(
            weakest.status,
            max((part.scope for part in parts), key=SCOPES.index),
            "; ".join(dict.fromkeys(part.reason for part in parts if part.reason)),
            tuple(dict.fromkeys(condition for part in parts for condition in part.conditions)),
            trusts=tuple(dict.fromkeys(trust for part in parts for trust in part.trusts)),
        )
