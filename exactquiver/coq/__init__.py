"""The paper's theorems in Coq, and what builds and audits them. The sources are in `theories/`."""

from exactquiver.coq.audit import Audit, Checked, audit
from exactquiver.coq.compiler import INSTALL, compile_alone, version

__all__ = ["INSTALL", "Audit", "Checked", "audit", "compile_alone", "version"]
