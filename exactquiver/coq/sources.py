"""The Coq sources, and the fingerprints that fix what they state.

Coq checks that the proofs prove the statements, but not that the statements are the ones that a reader laid beside the
paper. So `theories/SHA256SUMS` records every file outside Proofs/. `python -m proofs.regenerate` writes it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from exactquiver.errors import Error

THEORIES = Path(__file__).with_name("theories")


def read(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in sorted(folder.glob("*/*.v"))}


def is_proof(name: str) -> bool:
    return name.startswith("Proofs/")


def fingerprints(sources: Mapping[str, str]) -> str:
    """In the format of `sha256sum`."""
    stated = (name for name in sources if not is_proof(name))
    return "".join(f"{sha256(sources[name].encode()).hexdigest()}  {name}\n" for name in stated)


def require_unchanged(folder: Path, sources: Mapping[str, str]) -> None:
    recorded = (folder / "SHA256SUMS").read_text("utf-8")
    if changed := set(recorded.splitlines()) ^ set(fingerprints(sources).splitlines()):
        name = min(line.split()[-1] for line in changed)
        raise Error(f"the Coq file {name} is not the one in SHA256SUMS, so its statements may not be the paper's.")


def theorems(sources: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """For each statement's name, the files that state it and that prove it."""

    def places(pattern: str, proofs: bool) -> dict[str, str]:
        chosen = (name for name in sources if is_proof(name) == proofs)
        return {found: name for name in chosen for found in re.findall(pattern, sources[name], re.MULTILINE)}

    stated, proved = places(r"^Definition (\w+)_statement\b", False), places(r"^Theorem (\w+)\b", True)
    if missing := stated.keys() - proved.keys():
        raise Error(f"the Coq development states {min(missing)}, but has no theorem of that name.")
    return {name: (stated[name], proved[name]) for name in stated}
