"""All that the theorems take on trust: facts that the kernel can't state or prove, and principles of induction.

Formulas in the sentences stand between dollar signs, as in a claim.
"""

from typing import NamedTuple

from exactquiver.prover.paper.hypotheses import HYPOTHESES
from exactquiver.prover.paper.statements import STATEMENTS

PROPERTIES = {
    "triangular": "$R$ is upper triangular at each hidden vertex",
    "reduced": "$R$ has the reduced widths",
    "true_gradient": "the backward sweep gives the gradient of the loss",
    "kept_loss": "$M$ keeps the loss",
    "nearest": "$P$ is the orthogonal projection of $G$",
    "triangular_top": "$C_top$ is upper triangular, and its rows are as many as the shorter side of $W$",
    "one_matrix": "a representation is one matrix for each vertex that is not a source, by a linear isomorphism",
    "affine_maps": "a layer with a bias is the same thing as an affine map",
    "conserved": "gradient flow conserves the balance",
    "entry_conserved": "gradient flow conserves each diagonal entry of the balance",
}
"""What is not an equation. Only a trusted fact can give one of these, or draw anything from it."""


def named(names: str) -> tuple[str, ...]:
    """The hypotheses and properties of these names."""
    return tuple(PROPERTIES.get(name) or HYPOTHESES[name] for name in names.split())


class Fact(NamedTuple):
    """What it `says` in words, what it `needs`, and what it then `gives`."""

    says: str
    needs: tuple[str, ...]
    gives: tuple[str, ...]


def _concluded(name: str) -> tuple[str, ...]:
    return tuple(STATEMENTS[name].conclusions.values())


FACTORED = "orthogonal_i orthogonal_j onto_i onto_j inclusion_i inclusion_j factor_i factor_j"

_FLOW = (
    "The chain and product rules: the backward sweep gives the gradient, for any activations. So along gradient flow "
    "the balance has the derivative $O + O' - H - H'$, where $H$ is the sum of $W*G'$ over the edges in and $O$ that "
    "of $Y'*G_out$ over the edges out. What has the derivative 0 is constant."
)

FACTS = {
    "QR": Fact(
        "Every real matrix of $n$ rows and $c$ columns, of any rank, is $Q*inc*R$ with $Q$ orthogonal and $R$ upper "
        "triangular, of $min(n, c)$ rows (the claim thm-B.2). Applied at each hidden vertex in turn, this makes $R$ "
        "triangular there, and gives it the reduced widths.",
        (),
        named(f"{FACTORED} qr triangular reduced"),
    ),
    "completion": Fact(
        "Orthonormal columns extend to an orthogonal matrix.", named("isometry_i isometry_j"), named(FACTORED)
    ),
    "chain rule": Fact(
        "The chain rule: the backward sweep gives the gradient, as the claim 'gradient' checks at small widths. Where "
        "an activation has no derivative, any Jacobian $lam*I + mu*v*v'$ may stand for it, if $lam$ and $mu$ depend on "
        "$|v|$ and $t$.",
        (),
        named("true_gradient"),
    ),
    "linear chain rule": Fact(
        "The chain rule: if $L(M*w) = L(w)$ for all $w$, then $grad(w) = M'*grad(M*w)$.",
        named("kept_loss"),
        named("chain_rule_w"),
    ),
    "trace": Fact(
        "The inner product of two matrices is the trace of $A*B'$, and $tr(A*B) = tr(B*A)$.",
        _concluded("orthogonal-projection"),
        named("nearest"),
    ),
    "coordinates": Fact(
        "Keeping the last rows of a vector is an orthogonal projection. It fixes their unit vectors, and absorbs the "
        "projection on more rows.",
        (),
        named("symmetric_N idempotent_N first_row unit nested"),
    ),
    "real numbers": Fact(
        "A sum of real squares has a square root, and is 0 only if each is. So a reflection's normal $h$ exists, and "
        "a number $c$ with $c*|h|^2*h = 2*h$, even where $h = 0$.",
        named("symmetric_N idempotent_N"),
        named("length normal scale"),
    ),
    "triangle": Fact(
        "A matrix of $n$ rows and $c$ columns, with zeros below the diagonal in each, is $inc$ times its first "
        "$min(n, c)$ rows, which are upper triangular.",
        named("cleared"),
        named("top_rows triangular_top"),
    ),
    "columns": Fact(
        "The inclusions of the first and of the last coordinates are isometries, with images that are orthogonal "
        "complements.",
        (),
        named("own_columns earlier_columns apart all_columns bias_column bias_apart"),
    ),
    "edge by edge": Fact(
        "Linear isomorphisms compose, so the blocks of a vertex can be joined one edge at a time.",
        _concluded("blocks"),
        named("one_matrix"),
    ),
    "affine maps": Fact(
        "An affine map is $x -> W*x + b$ for just one $W$ and $b$.", _concluded("affine"), named("affine_maps")
    ),
    "norm": Fact(
        "The squared norm of $V$ is the trace of $V'*V$, and $tr(A*B) = tr(B*A)$. So the two velocities have one norm, "
        "and Muon normalises them by one factor.",
        (*_concluded("muon-norm"), *named("isometry_j")),
        named("same_factor"),
    ),
    "flow": Fact(_FLOW, _concluded("linear-law"), named("conserved")),
    "flow of an entry": Fact(_FLOW, named("balanced_entry"), named("entry_conserved")),
    "slopes": Fact(
        "ReLU multiplies $v$ by a diagonal matrix $Lambda$ of slopes, which is also its Jacobian; any slope may be "
        "taken at 0. The row of $Lambda$ at a coordinate is its slope $c$ times its unit vector $o$.",
        (),
        named("diagonal"),
    ),
}

INDUCTIONS = {
    "vertices": "Induction over the vertices, forward from the sources or back from the output. At both, each change "
    "of basis and each morphism is the identity.",
    "terms": "Induction over the terms of a sum, of edges or of samples, from the empty sum.",
    "steps": "Induction over the steps, from the initial weights.",
    "columns": "Induction over the columns of a matrix.",
    "iterations": "Induction over Muon's iterations, and over each one's coefficients in Horner's rule.",
}

READING = "That the theorem's equations, each about one edge or one matrix, say what its words say."
