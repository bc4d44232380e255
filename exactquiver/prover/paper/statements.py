"""The base cases and induction steps. Each picks its hypotheses from the one list, by name."""

from typing import Any, NamedTuple

from exactquiver.prover.paper.hypotheses import HYPOTHESES, declarations


class Statement(NamedTuple):
    """What it `says` in words, the names of its hypotheses, and its conclusions by name."""

    says: str
    hypotheses: tuple[str, ...]
    conclusions: dict[str, str]

    def formal(self) -> dict[str, Any]:
        """The form that a certificate carries."""
        hypotheses = {name: HYPOTHESES[name] for name in self.hypotheses}
        return {
            **declarations(*hypotheses.values(), *self.conclusions.values()),
            "hypotheses": hypotheses,
            "conclusions": dict(self.conclusions),
        }


def _from(says: str, hypotheses: str, listed: str = "", **conclusions: str) -> Statement:
    """A statement. Its `listed` conclusions are, to the letter, hypotheses of later statements."""
    return Statement(says, tuple(hypotheses.split()), {name: HYPOTHESES[name] for name in listed.split()} | conclusions)


_PENALISED = "(G + 2*kappa*W - (I[n_i] - alpha_i*alpha_i')*(G + 2*kappa*W)*alpha_j*alpha_j')"
_PENALISED_RED = "(R - eta*(G_red + 2*kappa*R))"
REFLECTION = "(I[n_i] - c*h*h')"
_TURNED_GRADIENT = "(Q_i'*G*Q_j)"

STATEMENTS: dict[str, Statement] = {
    "action": _from(
        "Changes of basis act linearly, and one after another as their product",
        "right_inverse_E right_inverse_F inverse_FE",
        product="F_i*(E_i*W*E_j_inv)*F_j_inv = (F_i*E_i)*W*FE_j_inv",
        identity="I[n_i]*W*I[n_j] = W",
        linear="E_i*(W + c*Z)*E_j_inv = E_i*W*E_j_inv + c*E_i*Z*E_j_inv",
    ),
    "conjugated-edge": _from(
        "In a conjugated network, one more edge keeps the sum E times the original",
        "inverse_j source_new partial_sum_new",
        partial_sum_new_next="s_new + (E_i*W*E_j_inv)*x_new = E_i*(s + W*x)",
    ),
    "conjugated-activation": _from(
        "The conjugated activation keeps the value E times the original",
        "inverse_i whole_sum_new",
        source_new_next="E_i*sigma(E_i_inv*v_new) = E_i*sigma(v)",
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
    "turning-back": _from("Q carries T back to W", "onto_i onto_j turned", turned_back="W = Q_i*T*Q_j'"),
    "plain-gradient": _from(
        "Where alpha is square, the plain gradient is the narrow gradient, carried over",
        "unitary isometry_j gradient_rows",
        plain_direction="G = alpha_i*G_red*alpha_j'",
        narrow_gradient="G_red = alpha_i'*G*alpha_j",
    ),
    "incoming-edge": _from(
        "Going forward, one more edge into a vertex keeps the sums in correspondence",
        "morphism source partial_sum",
        partial_sum_next="s + W*x = alpha_i*(s_red + R*x_red)",
    ),
    "activation": _from(
        "A radial activation, with any shift, commutes with an isometry",
        "isometry_i whole_sum same_shift value value_red",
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
        "isometry_i whole_sum whole_pull same_shift pullback pullback_red at_shift at_shift_red",
        "delta same_at_shift",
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
    "small-output": _from(
        "The backward sweeps of W and of the small weights start alike",
        "same_output same_output_small",
        same_start="dcost(f, y) = dcost(f_small, y)",
    ),
    "small-edge": _from(
        "B lifts the gradient along one more outgoing edge",
        "closed small delta_lifts partial_pull_lifts",
        partial_pull_lifts_next="r + W'*d = B_j*(r_small + W_small'*d_small)",
    ),
    "small-sample": _from(
        "B lifts the gradient over one more sample",
        "source_lifts delta_lifts gradient_lifts",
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
    "projected-start": _from("A projection fixes its image", "idempotent_M", fixed_start="M*(M*w0) = M*w0"),
    "isometry": _from("The first columns of Q are an isometry", "orthogonal_i inclusion_i factor_i", "isometry_i"),
    "shift-sample": _from(
        "One more sample keeps the gradients in a shift equal",
        "same_at_shift same_shift_gradient",
        same_shift_gradient_next="D + e = D_red + e_red",
    ),
    "shift-step": _from(
        "A step keeps the shifts equal",
        "same_shift same_shift_gradient shift_step shift_step_red",
        same_shift_next="t_next = t_red_next",
    ),
    "shift-momentum": _from(
        "A step with momentum keeps the shifts equal, and their velocities",
        "same_shift same_shift_gradient same_shift_velocity",
        same_shift_velocity_next="beta*S + D = beta*S_red + D_red",
        same_shift_next="t - eta*(beta*S + D) = t_red - eta*(beta*S_red + D_red)",
    ),
    "plain-penalty": _from(
        "Where alpha is square, plain steps with a penalty keep the morphism",
        "unitary isometry_j whole gradient_rows",
        whole_next=f"W - eta*(G + 2*kappa*W) = alpha_i*{_PENALISED_RED}*alpha_j'",
        morphism_next=f"(W - eta*(G + 2*kappa*W))*alpha_j = alpha_i*{_PENALISED_RED}",
    ),
    "normal": _from(
        "The normal lies in the rows that are left, and its mirror is halfway between the column and its aim",
        "symmetric_N idempotent_N first_row unit length normal",
        "supported half",
    ),
    "reflection": _from(
        "One more reflection keeps Q orthogonal, and keeps the product",
        "scale orthogonal_i product",
        orthogonal_i_next=f"(Q_i*{REFLECTION})'*(Q_i*{REFLECTION}) = I[n_i]",
        product_next=f"W = (Q_i*{REFLECTION})*({REFLECTION}*C)",
    ),
    "next-column": _from(
        "It clears the next column below the diagonal",
        "symmetric_N idempotent_N first_row unit normal scale half",
        cleared_next=f"(N - o*o')*({REFLECTION}*C)*q_next = 0",
    ),
    "earlier-column": _from(
        "It keeps the zeros in an earlier column",
        "symmetric_N nested supported cleared",
        cleared_next=f"K*({REFLECTION}*C)*q = 0",
    ),
    "top-rows": _from("The rows of zeros can be dropped", "product top_rows", factors="W = Q_i*inc_i*C_top"),
    "blocks": _from(
        "Putting one more block beside the others is linear, and cutting it off again is its inverse",
        "own_columns earlier_columns apart all_columns",
        earlier_blocks="(A*J_0' + W*J')*J_0 = A",
        own_block="(A*J_0' + W*J')*J = W",
        layer="(L*J_0)*J_0' + (L*J)*J' = L",
        linear="(A + c*A_other)*J_0' + (W + c*Z)*J' = (A*J_0' + W*J') + c*(A_other*J_0' + Z*J')",
    ),
    "affine": _from(
        "A layer with a bias, applied to 1 above a vector, is an affine map",
        "own_columns bias_column bias_apart",
        affine="(b*J_b' + W*J')*(J_b + J*x) = W*x + b",
    ),
    "rescaling": _from(
        "A rescaling activation commutes with any linear map, if its factor is composed with that map",
        "whole_sum rescaled rescaled_red",
        source_next="a = alpha_i*a_red",
    ),
    "muon-blend": _from(
        "A combination of the gradient and the velocity corresponds as they do, and takes the velocity's place",
        "direction velocity",
        velocity_blend="xi*P + omega*V = alpha_i*(xi*G_red + omega*V_red)*alpha_j'",
    ),
    "muon-norm": _from(
        "The Gram matrices of the two velocities correspond",
        "isometry_i velocity",
        gram="V'*V = alpha_j*V_red'*V_red*alpha_j'",
    ),
    "muon-start": _from(
        "So do the normalised velocities",
        "velocity same_factor",
        iterate_start="zeta*V = alpha_i*(zeta_red*V_red)*alpha_j'",
    ),
    "muon-term": _from(
        "One more coefficient of an odd polynomial keeps its two values in correspondence",
        "isometry_i isometry_j iterate horner",
        horner_next="c*Psi + Phi*Psi'*Psi = alpha_i*(c*Psi_red + Phi_red*Psi_red'*Psi_red)*alpha_j'",
    ),
    "shift-muon": _from(
        "A step by any function of the gradient and the velocity keeps the shifts equal",
        "same_shift same_shift_gradient same_shift_velocity",
        same_shift_next="t - eta*rule(D, S) = t_red - eta*rule(D_red, S_red)",
    ),
    "linear-sample": _from(
        "At a linear vertex, one more sample adds as much on the edges in as on the edges out",
        "linear_value linear_pullback entering leaving balanced",
        balanced_next="H + H_one = (O + O_one)'",
    ),
    "linear-law": _from("So the derivative of the balance vanishes", "balanced", constant="H + H' = O + O'"),
    "relu-entry": _from(
        "At a ReLU vertex, one slope multiplies a coordinate on the way forward and on the way back",
        "gated_value gated_pullback diagonal",
        "value_entry delta_entry",
    ),
    "relu-sample": _from(
        "So one more sample adds as much to a diagonal entry on the edges in as on the edges out",
        "value_entry delta_entry entering leaving balanced_entry",
        balanced_entry_next="o'*(H + H_one)*o = o'*(O + O_one)*o",
    ),
    "span-in": _from(
        "One more incoming edge keeps the sum in the subspace",
        "columns_within partial_sum_within",
        partial_sum_within_next="Pi*(s + W*x) = s + W*x",
    ),
    "span-out": _from(
        "One more outgoing edge keeps the gradient at the value in the subspace",
        "rows_within partial_pull_within",
        partial_pull_within_next="Pi*(g_part + Y'*d_l) = g_part + Y'*d_l",
    ),
    "span-activation": _from(
        "A radial activation and its Jacobian keep the subspace",
        "sum_within pull_within value pullback",
        "value_within delta_within",
    ),
    "span-sample": _from(
        "One more sample keeps the gradients' columns and rows in the subspace",
        "value_within delta_within gradient_within gradient_out_within",
        gradient_within_next="Pi*(G + d*x') = G + d*x'",
        gradient_out_within_next="Pi*(G_out + d_l*a')' = (G_out + d_l*a')'",
    ),
    "span-step": _from(
        "So a step keeps those of the weights there",
        "columns_within rows_within gradient_within gradient_out_within",
        columns_within_next="Pi*(W - eta*G) = W - eta*G",
        rows_within_next="Pi*(Y - eta*G_out)' = (Y - eta*G_out)'",
    ),
}
