"""The search for certificates. Nothing here is trusted: the kernel checks what it finds."""

from exactquiver.prover.documents import declared, formal_statement, grounds, proof, rechecked, verdict_in_full
from exactquiver.prover.export import coq_source, require_coq_file_name
from exactquiver.prover.identities import prove
from exactquiver.prover.language import differentiate
from exactquiver.prover.paper import THEOREMS, Statement, Theorem, combined, theorem
