"""The base cases and induction steps. Each picks its hypotheses from the one list, by name."""

from typing import Any, NamedTuple

from exactquiver.kernel import NAME
from exactquiver.prover.paper.hypotheses import FUNCTIONS, HYPOTHESES, SHAPES


class Statement(NamedTuple):
    """What it `says` in words, the names of its hypotheses, and its conclusions by name."""

    says: str
    hypotheses: tuple[str, ...]
    conclusions: dict[str, str]

    def formal(self) -> dict[str, Any]:
        """The form that a certificate carries."""
        hypotheses = {name: HYPOTHESES[name] for name in self.hypotheses}
        names = set(NAME.findall(" ".join([*hypotheses.values(), *self.conclusions.values()])))
        return {
            "matrices": {name: list(shape) for name, shape in SHAPES.items() if name in names},
            "functions": {name: shapes for name, shapes in FUNCTIONS.items() if name in names},
            "hypotheses": hypotheses,
            "conclusions": dict(self.conclusions),
        }


def _from(says: str, hypotheses: str, listed: str = "", **conclusions: str) -> Statement:
    """A statement. Its `listed` conclusions are, to the letter, hypotheses of later statements."""
    return Statement(says, tuple(hypotheses.split()), {name: HYPOTHESES[name] for name in listed.split()} | conclusions)


_PENALISED = "(G + 2*kappa*W - (I[n_i] - alpha_i*alpha_i')*(G + 2*kappa*W)*alpha_j*alpha_j')"
_PENALISED_RED = "(R - eta*(G_red + 2*kappa*R))"
_TURNED_GRADIENT = "(Q_i'*G*Q_j)"

STATEMENTS: dict[str, Statement] = {
    "action": _from(
        "Changes of basis act linearly, and one after another as their product",
        "right_inverse_E right_inverse_F inverse_FE",
        product="F_i*(E_i*W*E_j_inv)*F_j_inv = (F_i*E_i)*W*FE_j_inv",
        identity="I[n_i]*W*I[n_j] = W",
        linear="E_i*(W + c*Z)*E_j_inv = E_i*W*E_j_inv + c*E_i*Z*E_j_inv",
    ),
    "conjugation": _from(
        "In a conjugated network, a further edge and the activation keep each vector E times the original",
        "inverse_i inverse_j",
        edge="E_i*s + (E_i*W*E_j_inv)*(E_j*x) = E_i*(s + W*x)",
        activation="E_i*sigma(E_i_inv*(E_i*v)) = E_i*sigma(v)",
    ),
    "composition": _from(
        "Isometric morphisms compose",
        "isometry_i morphism second_isometry second_morphism",
        composite_isometry="(alpha_i*gamma_i)'*(alpha_i*gamma_i) = I[k_i]",
        composite_morphism="W*(alpha_j*gamma_j) = (alpha_i*gamma_i)*X",
    ),
    "injection": _from("An isometry is injective", "isometry_i in_kernel", injective="u = 0"),
    "qr-sweep": _from(
        "QR at one more vertex extends the isometric morphism",
        "orthogonal_i inclusion_i factor_i qr",
        "isometry_i morphism",
    ),
    "splitting": _from(
        "The correction term of a morphism vanishes on all that the inputs reach",
        "factor_i factor_j isometry_j morphism correction",
        "split unreached",
        formula="U = W*(I[n_j] - alpha_j*alpha_j')",
    ),
    "interpolation": _from(
        "T = Q^-1*W is in the interpolating space, with top left blocks R",
        "orthogonal_i inclusion_i factor_i factor_j morphism turned",
        "interpolating top_left",
    ),
    "turning": _from(
        "T splits as R + Q^-1*U, and Q is a morphism from T to W",
        "orthogonal_i orthogonal_j onto_i factor_j correction turned unreached",
        turned_split="T = inc_i*R*inc_j' + Q_i'*U*Q_j",
        turned_unreached="(Q_i'*U*Q_j)*inc_j = 0",
        morphism_Q="W*Q_j = Q_i*T",
    ),
    "truncation": _from(
        "The inclusion is a morphism to interpolating weights from their top left blocks",
        "interpolating top_left",
        morphism_inc="T*inc_j = inc_i*R",
    ),
    "padding": _from(
        "The inclusion is a morphism from any weights to the same padded with zeros",
        "inclusion_j",
        morphism_inc="(inc_i*R*inc_j')*inc_j = inc_i*R",
    ),
    "square-source": _from(
        "Where alpha is square it fixes Q, and the edges that leave have no correction term",
        "onto_j square_j factor_j unreached",
        invertible="alpha_j*alpha_j' = I[n_j]",
        unique="Q_j = alpha_j*inc_j'",
        no_correction="U = 0",
    ),
    "square-target": _from(
        "Where alpha is square, the projection does nothing on the edges that enter",
        "onto_i square_i factor_i projection",
        plain="P = G",
    ),
    "incoming-edge": _from(
        "Going forward, one more edge into a vertex keeps the sums in correspondence",
        "morphism source partial_sum",
        partial_sum_next="s + W*x = alpha_i*(s_red + R*x_red)",
    ),
    "activation": _from(
        "A radial activation, with any shift, commutes with an isometry",
        "isometry_i whole_sum value value_red",
        source_next="a = alpha_i*a_red",
    ),
    "output": _from(
        "Equal outputs have equal costs, and start the two backward sweeps alike",
        "same_output",
        same_cost="cost(f, y) = cost(f_red, y)",
        same_start="dcost(f, y) = dcost(f_red, y)",
    ),
    "outgoing-edge": _from(
        "Going back, one more edge out of a vertex keeps the gradients in correspondence",
        "morphism delta partial_pull",
        partial_pull_next="alpha_j'*(r + W'*d) = r_red + R'*d_red",
    ),
    "jacobian": _from(
        "So does going back through a radial activation, and the gradients in its shift are equal",
        "isometry_i whole_sum whole_pull pullback pullback_red at_shift at_shift_red",
        "delta",
        same_at_shift="e = e_red",
    ),
    "sample": _from(
        "One more sample keeps the gradients in the weights in correspondence",
        "isometry_j source delta gradient_rows gradient_columns",
        gradient_rows_next="alpha_i'*(G + d*x') = (G_red + d_red*x_red')*alpha_j'",
        gradient_columns_next="(G + d*x')*alpha_j*alpha_j' = G + d*x'",
    ),
    "projected-gradient": _from(
        "The projected gradient is the narrow gradient, carried over",
        "isometry_j gradient_rows gradient_columns projection",
        "direction",
        narrow_gradient="G_red = alpha_i'*G*alpha_j",
    ),
    "step": _from(
        "A projected step on W and a plain step on R keep the morphism and the correction term",
        "isometry_j split unreached direction step step_red",
        split_next="W_next = alpha_i*R_next*alpha_j' + U",
        morphism_next="W_next*alpha_j = alpha_i*R_next",
    ),
    "momentum": _from(
        "So do steps with momentum, and they keep the velocities in correspondence",
        "isometry_j split unreached direction velocity",
        velocity_next="beta*V + P = alpha_i*(beta*V_red + G_red)*alpha_j'",
        split_next="W - eta*(beta*V + P) = alpha_i*(R - eta*(beta*V_red + G_red))*alpha_j' + U",
        morphism_next="(W - eta*(beta*V + P))*alpha_j = alpha_i*(R - eta*(beta*V_red + G_red))",
    ),
    "penalty": _from(
        "Steps with a penalty keep the morphism, and multiply the correction term by 1 - 2*eta*kappa",
        "isometry_i isometry_j scaled_split unreached gradient_rows gradient_columns",
        scaled_split_next=f"W - eta*{_PENALISED} = alpha_i*{_PENALISED_RED}*alpha_j' + (1 - 2*eta*kappa)*c*U",
        morphism_next=f"(W - eta*{_PENALISED})*alpha_j = alpha_i*{_PENALISED_RED}",
    ),
    "original-basis": _from(
        "Seen from W, a projected step on T projects the gradient on Q times the interpolating space",
        "onto_i onto_j factor_i factor_j turned projection",
        same_subspace="Q_i*(I[n_i] - inc_i*inc_i')*T*inc_j = (I[n_i] - alpha_i*alpha_i')*W*alpha_j",
        same_step=f"Q_i*(T - eta*({_TURNED_GRADIENT} - (I[n_i] - inc_i*inc_i')*{_TURNED_GRADIENT}*inc_j*inc_j'))*Q_j'"
        " = W - eta*P",
    ),
    "orthogonal-projection": _from(
        "P lies in that subspace, and G - P is orthogonal to any Z that does",
        "isometry_i isometry_j projection in_subspace",
        inside="(I[n_i] - alpha_i*alpha_i')*P*alpha_j = 0",
        perpendicular="(G - P)*Z' = (G - P)*Z'*alpha_i*alpha_i'",
        rest="alpha_i'*(G - P) = 0",
    ),
    "small-morphism": _from(
        "B'*alpha is an isometric morphism from R to the small weights",
        "isometry_i morphism contains_i contains_j small",
        small_isometry="(B_i'*alpha_i)'*(B_i'*alpha_i) = I[m_i]",
        small_morphism="W_small*(B_j'*alpha_j) = (B_i'*alpha_i)*R",
    ),
    "small-forward": _from(
        "B lifts the forward sweep of the small weights to that of W",
        "contains_i contains_j source source_small whole_sum whole_sum_small",
        "source_lifts whole_sum_lifts",
    ),
    "small-jacobian": _from(
        "B lifts the gradient through a radial activation, and the gradients in its shift are equal",
        "basis whole_sum_lifts whole_pull_lifts pullback pullback_small at_shift",
        "delta_lifts",
        same_at_shift="e = nu(v_small'*v_small, t)*v_small'*g_small",
    ),
    "small-edge": _from(
        "B lifts the gradient along one more outgoing edge, and over one more sample",
        "closed small source_lifts delta_lifts partial_pull_lifts gradient_lifts",
        partial_pull_lifts_next="r + W'*d = B_j*(r_small + W_small'*d_small)",
        gradient_lifts_next="G + d*x' = B_i*(G_small + d_small*x_small')*B_j'",
    ),
    "symmetry": _from(
        "An orthogonal map that keeps the loss commutes with its gradient, and with one more step",
        "chain_rule_w orthogonal_M image",
        equivariant="M*grad(w) = grad(M*w)",
        image_next="z - eta*grad(z) = M*(w - eta*grad(w))",
    ),
    "invariant-projection": _from(
        "If an orthogonal projection keeps the loss, one more step moves only the projected part",
        "chain_rule_w chain_rule_z idempotent_M symmetric_M offset fixed",
        offset_next="w - eta*grad(w) = w0 - M*w0 + (z - eta*grad(z))",
        fixed_next="M*(z - eta*grad(z)) = z - eta*grad(z)",
    ),
}

FORWARD = ("incoming-edge", "activation")
"""An isometric morphism keeps the function."""

GRADIENT = (*FORWARD, "output", "outgoing-edge", "jacobian", "sample", "projected-gradient")
"""It carries the narrow gradient to the projected one."""

BOTH_MORPHISMS = ("splitting", "interpolation", "turning", "truncation", "square-source", "square-target")
"""It factors into two, inc and Q, one for each identity of Theorem 4.7."""

COMPRESSION = ("qr-sweep", "splitting", *FORWARD)
DESCENT = ("qr-sweep", *BOTH_MORPHISMS, *GRADIENT, "step")
