"""Certificates as Coq files that stand alone: a statement in MathComp's notation, a verified checker, and the steps."""

from exactquiver.prover.export.names import require_coq_file_name
from exactquiver.prover.export.script import coq_source

__all__ = ["coq_source", "require_coq_file_name"]
