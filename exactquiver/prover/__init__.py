"""The search for certificates. Nothing here is trusted: the kernel checks what it finds."""

from exactquiver.prover.identities import prove
from exactquiver.prover.paper import BOTH_MORPHISMS
from exactquiver.prover.paper import COMPRESSION
from exactquiver.prover.paper import DESCENT
from exactquiver.prover.paper import FORWARD
from exactquiver.prover.paper import GRADIENT
from exactquiver.prover.paper import STATEMENTS
from exactquiver.prover.paper import combined
from exactquiver.prover.paper import proved
from exactquiver.prover.paper.statements import Statement
