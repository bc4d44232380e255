"""What descent conserves at a hidden vertex i. W is an edge into it, and Y an edge out of it."""

from exactquiver.prover.paper.derivation import Induction, Plan, Use, put
from exactquiver.prover.paper.facts import named
from exactquiver.prover.paper.lemmas import summed

_BALANCE = "the sum of $W*W'$ over the edges that enter it, less the sum of $Y'*Y$ over those that leave"
_AT_STEP_K = {"W": "W_k", "Y": "Y_k"}
_WITHIN = named("columns_within rows_within")
_STILL_WITHIN = tuple(put(text, _AT_STEP_K) for text in _WITHIN)


def _over_edges(invariant: str, terms: dict[str, str], last: dict[str, str]) -> Induction:
    """An induction whose step is the distributive law, which the normal form already knows."""
    return summed("", terms, last=last)._replace(invariant=(invariant,))


def _paired(invariant: str, *steps: str) -> tuple[Induction, ...]:
    """One sample's gradients are d*x' on an edge in, and d_l*a' on an edge out. Then the samples are summed."""
    return (
        _over_edges("H_part = s*d'", {"H_part": "W*(d*x')'", "s": "W*x"}, {"H_part": "H_one", "s": "v"}),
        _over_edges(
            "O_part = g_part*a'", {"O_part": "Y'*(d_l*a')", "g_part": "Y'*d_l"}, {"O_part": "O_one", "g_part": "g"}
        ),
        summed(invariant, {"H": "H_one", "O": "O_one"}, *map(Use, steps)),
    )


LAWS = {
    "law-linear": Plan(
        f"On any quiver, gradient flow conserves the balance of a hidden vertex with no activation: {_BALANCE} (Arora, "
        "Cohen and Hazan). The other vertices may have any activations.",
        named("linear_value linear_pullback"),
        named("conserved"),
        (*_paired("balanced", "linear-sample"), Use("linear-law"), Use("flow")),
    ),
    "law-relu": Plan(
        f"On any quiver, gradient flow conserves the diagonal of the balance of a hidden ReLU vertex: {_BALANCE} (Du, "
        "Hu and Lee). The other vertices may have any activations.",
        named("gated_value gated_pullback"),
        named("entry_conserved"),
        (Use("slopes"), *_paired("balanced_entry", "relu-entry", "relu-sample"), Use("flow of an entry")),
    ),
    "law-radial-span": Plan(
        "At a hidden vertex of any quiver, the columns of the edges in and the rows of the edges out stay in the space "
        "that they first span, through any steps of gradient descent. With one hidden vertex, that is the span of the "
        "columns of $W_1$ and the rows of $W_2$.",
        _WITHIN,
        (*_STILL_WITHIN, *named("true_gradient")),
        (
            Use("chain rule"),
            Induction(
                "steps",
                _STILL_WITHIN,
                base={"W_k": "W", "Y_k": "Y"},
                following=({"W_k": "W_k - eta*G", "Y_k": "Y_k - eta*G_out"},),
                body=(
                    summed("partial_sum_within", {"s": "W_k*x"}, Use("span-in", _AT_STEP_K), last={"s": "v"}),
                    summed(
                        "partial_pull_within", {"g_part": "Y_k'*d_l"}, Use("span-out", _AT_STEP_K), last={"g_part": "g"}
                    ),
                    Use("span-activation"),
                    summed("gradient_within gradient_out_within", {"G": "d*x'", "G_out": "d_l*a'"}, Use("span-sample")),
                    Use("span-step", _AT_STEP_K),
                ),
            ),
        ),
        "radial",
    ),
}
