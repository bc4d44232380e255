"""Running Coq on exported certificates."""

import re
import shutil
import subprocess

import pytest

from exactquiver.prover.export.library import support
from exactquiver.prover.export.script import HEADER

needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="coqc is not installed")
CLOSED = "Closed under the global context"


def coqc(path):
    return subprocess.run(["coqc", path.name], cwd=path.parent, capture_output=True, text=True, timeout=600)


def modules(scripts, ending=""):
    """One source for many scripts, since the checker takes longer than most of them."""
    parts = [f"Module Case{k}.\n{s.statement}\n{s.proof}\n{ending}End Case{k}." for k, s in enumerate(scripts)]
    return "\n".join([HEADER, *support(parts), *parts, ""])


def accepted(scripts):
    """Which scripts Coq accepts. Unlike coqc, coqtop goes on after an error."""
    source = "Set Silent.\n" + modules(scripts, "Abort All.\n")
    source += "".join(f"Check Case{k}.certified.\n" for k in range(len(scripts)))
    run = subprocess.run(["coqtop", "-q"], input=source, capture_output=True, text=True, timeout=600)
    return [bool(re.search(rf"Case{k}\.certified\s+: Case{k}\.statement", run.stdout)) for k in range(len(scripts))]
