"""Building the development, and asking Coq what each theorem proves and what it assumes."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from exactquiver.coq import compiler
from exactquiver.coq.sources import THEORIES, is_proof, read, require_unchanged, theorems
from exactquiver.errors import Error

CLASSICAL = {
    "boolp.propositional_extensionality": "propositional extensionality",
    "boolp.functional_extensionality_dep": "functional extensionality",
    "boolp.constructive_indefinite_description": "indefinite description",
}

Progress = Callable[[int, int, str], None]
"""Hears how many files are done, how many there are, and the last one's name."""


class Checked(NamedTuple):
    """A theorem that Coq accepted as a proof of its statement, and the axioms that it rests on."""

    theorem: str
    axioms: tuple[str, ...]


class Audit(NamedTuple):
    """Every theorem by name, the Coq that checked them, and whether that was in an earlier run on the same sources."""

    theorems: Mapping[str, Checked]
    version: str
    cached: bool

    def of(self, claim: str) -> Checked | None:
        """The theorem for a claim's id: thm_4_3 for thm-4.3."""
        return self.theorems.get(re.sub(r"\W", "_", claim))


def _module(name: str) -> str:
    return f"{compiler.ROOT}.{name.removesuffix('.v').replace('/', '.')}"


def _questions(names: Mapping[str, tuple[str, str]]) -> str:
    """Full names, so that nothing that a proof defines can stand in for a statement."""
    lines = []
    for name, (stated, proved) in names.items():
        statement, theorem = f"{_module(stated)}.{name}_statement", f"{_module(proved)}.{name}"
        lines += [
            f"Require {_module(stated)} {_module(proved)}.",
            f"Check ({theorem} : {statement}).",
            f"Goal {statement}. Fail solve [repeat intro; exact I]. Abort.",
            f'Redirect "{name}" Print Assumptions {theorem}.',
        ]
    return "\n".join(lines)


def _axioms(name: str, answer: str) -> list[str]:
    """Coq starts a line with each thing that it took on trust: an axiom, an admitted lemma, a check turned off."""
    if answer.strip() == "Closed under the global context":
        return []
    assumed = [line.split()[0] for line in answer.splitlines() if line[:1].strip() and line != "Axioms:"]
    others = [axiom for axiom in assumed if axiom not in CLASSICAL]
    if others or not assumed:
        what = ", ".join(others) or "an answer that can't be read"
        raise Error(f"the Coq theorem {name} rests on {what}. Nothing may be admitted, or assumed but classical logic.")
    return [words for axiom, words in CLASSICAL.items() if axiom in assumed]


def _built(sources: Mapping[str, str], progress: Progress) -> dict[str, list[str]]:
    named = theorems(sources)
    files = dict(sources)
    for proofs in {proved for _, proved in named.values()}:
        asked = {name: places for name, places in named.items() if places[1] == proofs}
        files[proofs.replace("Proofs/", "Audit/")] = _questions(asked)
    with tempfile.TemporaryDirectory() as temporary:
        folder, done = Path(temporary), []
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        needs = compiler.imports(folder, files)
        for name in sources:
            if not is_proof(name) and any(map(is_proof, needs[name])):
                raise Error(f"the Coq file {name} requires a file of proofs, so what it states can't be read alone.")

        def finished(name: str) -> None:
            done.append(name)
            progress(len(done), len(files), name)

        compiler.build(folder, needs, finished)
        return {name: _axioms(name, (folder / f"{name}.out").read_text("utf-8")) for name in named}


def audit(progress: Progress = lambda done, total, name: None, folder: Path = THEORIES) -> Audit:
    """Have Coq check every theorem against its statement. Raises an `Error` unless it accepts them all.

    A success is kept in the user's cache folder, under the content of the sources and of this module and Coq's version.
    """
    version, sources = compiler.version(), read(folder)
    require_unchanged(folder, sources)
    key = sha256(json.dumps([version, sources, Path(__file__).read_text("utf-8")]).encode()).hexdigest()
    kept, axioms = user_cache_path("exactquiver") / f"coq-{key[:32]}.json", None
    with suppress(OSError, ValueError):
        axioms = json.loads(kept.read_text("utf-8"))
    cached = isinstance(axioms, dict) and axioms.keys() == theorems(sources).keys()
    if not cached or axioms is None:
        axioms = _built(sources, progress)
        with suppress(OSError):  # a cache that can't be written only costs time
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(axioms), "utf-8")
    return Audit({name: Checked(name, tuple(used)) for name, used in axioms.items()}, version, cached)
