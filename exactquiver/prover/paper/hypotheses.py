"""Every symbol, and every equation that a statement about the paper may assume.

The equations are about one edge j -> i. A vertex has width n in the wide network W and m in the narrow network R,
whose vectors end in _red. A bias is an edge from a vertex of width 1. Nothing is assumed about ranks.
"""

from typing import Any

from exactquiver import kernel

SYMBOLS: tuple[tuple[str, tuple[str, str], str], ...] = (
    ("W W_next U T Z", ("n_i", "n_j"), "wide weights, the same after a step, the correction term, and other weights"),
    ("R R_next", ("m_i", "m_j"), "narrow weights, and the same after a step"),
    ("W_k T_k T_proj", ("n_i", "n_j"), "W and T after k steps, and T after k projected steps"),
    ("R_k", ("m_i", "m_j"), "R after k steps"),
    ("G P V", ("n_i", "n_j"), "the gradient over some samples, its projection, and momentum's velocity"),
    ("G_turned", ("n_i", "n_j"), "the gradient at T"),
    ("G_red V_red", ("m_i", "m_j"), "the narrow gradient and velocity"),
    ("Q_i E_i E_i_inv F_i", ("n_i", "n_i"), "changes of basis at i, of which Q is orthogonal"),
    ("Q_j E_j E_j_inv F_j F_j_inv FE_j_inv", ("n_j", "n_j"), "the same at j"),
    ("alpha_i inc_i", ("n_i", "m_i"), "an isometry at i, and the inclusion of the first coordinates"),
    ("alpha_j inc_j", ("n_j", "m_j"), "the same at j"),
    ("x r", ("n_j", "1"), "the value at j, and the part of the gradient there from some outgoing edges"),
    ("x_red r_red", ("m_j", "1"), "the same in R"),
    ("s v a g d", ("n_i", "1"), "at i: a partial sum, the whole sum, the value, and the gradients at a and at v"),
    ("s_red v_red a_red g_red d_red u", ("m_i", "1"), "the same in R, and any vector"),
    ("x_new", ("n_j", "1"), "x in a conjugated network"),
    ("s_new v_new", ("n_i", "1"), "s and v there"),
    ("f f_red f_new f_small y", ("out", "1"), "the outputs of W, R, other weights and the small ones, and the target"),
    (
        "t t_next e D S",
        ("1", "1"),
        "the shift at i, its next value, its gradient over one and some samples, its velocity",
    ),
    ("t_red t_red_next e_red D_red S_red", ("1", "1"), "the same in R"),
    ("t_k t_red_k t_turned t_proj", ("1", "1"), "the shifts that go with W_k, R_k, T_k and T_proj"),
    ("eta beta kappa c", ("1", "1"), "the rate, the momentum, the penalty's weight, and any number"),
    ("X W_small G_small", ("k_i", "k_j"), "weights of a third width k, and their gradient"),
    ("gamma_i", ("m_i", "k_i"), "an isometry at i from that width"),
    ("gamma_j", ("m_j", "k_j"), "the same at j"),
    ("B_i", ("n_i", "k_i"), "the orthonormal basis at i of the small-width gradient"),
    ("B_j", ("n_j", "k_j"), "the same at j"),
    ("v_small g_small d_small", ("k_i", "1"), "v, g and d in the small widths"),
    ("x_small r_small", ("k_j", "1"), "x and r in the small widths"),
    ("M", ("p", "p"), "a linear map of a whole parameter space"),
    ("w z w0", ("p", "1"), "points of that space"),
    ("C", ("n_i", "n_j"), "W after some reflections"),
    ("C_top", ("m_i", "n_j"), "its first rows"),
    ("q q_next", ("n_j", "1"), "unit vectors that pick a column that is cleared, and the next column"),
    ("N K", ("n_i", "n_i"), "the projections on the rows after all the cleared columns, and after that of q"),
    ("o h b", ("n_i", "1"), "the unit vector of N's first row, a reflection's normal, and a bias"),
    ("rho", ("1", "1"), "a length"),
    ("L", ("n_i", "l"), "a layer: the blocks of the edges into i, side by side"),
    ("A A_other", ("n_i", "l_0"), "its blocks before that of j, and other such blocks"),
    ("J", ("l", "n_j"), "the inclusion of j's columns"),
    ("J_0", ("l", "l_0"), "the inclusion of the columns before them"),
    ("J_b", ("l", "1"), "the same, where that is the one column of a bias"),
    ("Psi Phi", ("n_i", "n_j"), "Muon's direction after some iterations, and a partial value in Horner's rule"),
    ("Psi_red Phi_red", ("m_i", "m_j"), "the same in R"),
    ("zeta zeta_red", ("1", "1"), "the factors by which Muon normalises the two velocities"),
    ("xi omega", ("1", "1"), "the shares of the latest gradient and of the velocity in what Muon starts from"),
    ("Y Y_k G_out", ("n_l", "n_i"), "the weights of an edge i → l, the same after k steps, and their gradient"),
    ("d_l", ("n_l", "1"), "d at l"),
    ("g_part", ("n_i", "1"), "the part of g from some outgoing edges"),
    ("H H_one H_part", ("n_i", "n_i"), "the sum of W·G' into i: over some samples, for one, and over some edges"),
    ("O O_one O_part", ("n_i", "n_i"), "the same sums of Y'·G_out, out of i"),
    (
        "Lambda Pi",
        ("n_i", "n_i"),
        "the diagonal matrix of ReLU's slopes at v, and the projection on a subspace",
    ),
)
"""Names, their shape, and their meaning."""

SHAPES = {name: shape for names, shape, _ in SYMBOLS for name in names.split()}

_NUMBER, _OUTPUT = ["1", "1"], ["out", "1"]
FUNCTIONS = {
    # A radial activation is v -> lam*v. Its derivative is lam*I + mu*v*v' in v, and nu*v in the shift.
    **{name: {"arguments": [_NUMBER, _NUMBER], "value": _NUMBER} for name in ("lam", "mu", "nu")},
    "cost": {"arguments": [_OUTPUT, _OUTPUT], "value": _NUMBER},
    "dcost": {"arguments": [_OUTPUT, _OUTPUT], "value": _OUTPUT},
    "sigma": {"arguments": [["n_i", "1"]], "value": ["n_i", "1"]},
    "factor": {"arguments": [["n_i", "1"]], "value": _NUMBER},
    "rule": {"arguments": [_NUMBER, _NUMBER], "value": _NUMBER},
    "grad": {"arguments": [["p", "1"]], "value": ["p", "1"]},
}


def _at_both_ends(**equations: str) -> dict[str, str]:
    return {f"{name}_{end}": text.replace("#", end) for name, text in equations.items() for end in "ij"}


DEFINITIONS = {
    "correction": "U = W - Q_i*(inc_i*R*inc_j')*Q_j'",
    "turned": "T = Q_i'*W*Q_j",
    "projection": "P = G - (I[n_i] - alpha_i*alpha_i')*G*alpha_j*alpha_j'",
    "small": "W_small = B_i'*W*B_j",
    "step": "W_next = W - eta*P",
    "step_red": "R_next = R - eta*G_red",
    "shift_step": "t_next = t - eta*D",
    "shift_step_red": "t_red_next = t_red - eta*D_red",
}
"""Any theorem may use these, to give a new symbol its meaning."""

RADIAL = {
    "value": "a = lam(v'*v, t)*v",
    "value_red": "a_red = lam(v_red'*v_red, t_red)*v_red",
    "pullback": "d = lam(v'*v, t)*g + mu(v'*v, t)*v*v'*g",
    "pullback_red": "d_red = lam(v_red'*v_red, t_red)*g_red + mu(v_red'*v_red, t_red)*v_red*v_red'*g_red",
    "pullback_small": "d_small = lam(v_small'*v_small, t)*g_small + mu(v_small'*v_small, t)*v_small*v_small'*g_small",
    "at_shift": "e = nu(v'*v, t)*v'*g",
    "at_shift_red": "e_red = nu(v_red'*v_red, t_red)*v_red'*g_red",
}
"""Definitions for a theorem about radial activations, and for no other."""

RESCALING = {"rescaled": "a = factor(v)*v", "rescaled_red": "a_red = factor(alpha_i*v_red)*v_red"}
"""Definitions for a theorem about rescaling activations."""

GROUPS: dict[str, dict[str, str]] = {
    "Definitions": DEFINITIONS,
    "Definitions for radial activations": RADIAL,
    "Definitions for rescaling activations": RESCALING,
    "QR factorisation": {
        **_at_both_ends(
            orthogonal="Q_#'*Q_# = I[n_#]",
            onto="Q_#*Q_#' = I[n_#]",
            inclusion="inc_#'*inc_# = I[m_#]",
            factor="alpha_# = Q_#*inc_#",
        ),
        "square_j": "inc_j*inc_j' = I[n_j]",
        "qr": "W*alpha_j = Q_i*inc_i*R",
    },
    "Inverses": {
        **_at_both_ends(inverse="E_#_inv*E_# = I[n_#]"),
        "right_inverse_E": "E_j*E_j_inv = I[n_j]",
        "right_inverse_F": "F_j*F_j_inv = I[n_j]",
        "inverse_FE": "FE_j_inv*(F_j*E_j) = I[n_j]",
    },
    "Isometric morphisms": {
        **_at_both_ends(isometry="alpha_#'*alpha_# = I[m_#]"),
        "morphism": "W*alpha_j = alpha_i*R",
        "second_isometry": "gamma_i'*gamma_i = I[k_i]",
        "second_morphism": "R*gamma_j = gamma_i*X",
        "in_kernel": "alpha_i*u = 0",
        "unitary": "alpha_i*alpha_i' = I[n_i]",
    },
    "The interpolating space": {
        "interpolating": "(I[n_i] - inc_i*inc_i')*T*inc_j = 0",
        "top_left": "R = inc_i'*T*inc_j",
        "in_subspace": "(I[n_i] - alpha_i*alpha_i')*Z*alpha_j = 0",
    },
    "Induction hypotheses": {
        "source": "x = alpha_j*x_red",
        "partial_sum": "s = alpha_i*s_red",
        "whole_sum": "v = alpha_i*v_red",
        "same_output": "f = f_red",
        "partial_pull": "alpha_j'*r = r_red",
        "whole_pull": "alpha_i'*g = g_red",
        "delta": "alpha_i'*d = d_red",
        "gradient_rows": "alpha_i'*G = G_red*alpha_j'",
        "gradient_columns": "G*alpha_j*alpha_j' = G",
        "direction": "P = alpha_i*G_red*alpha_j'",
        "split": "W = alpha_i*R*alpha_j' + U",
        "scaled_split": "W = alpha_i*R*alpha_j' + c*U",
        "unreached": "U*alpha_j = 0",
        "velocity": "V = alpha_i*V_red*alpha_j'",
        "same_shift": "t = t_red",
        "same_at_shift": "e = e_red",
        "same_shift_gradient": "D = D_red",
        "same_shift_velocity": "S = S_red",
        "whole": "W = alpha_i*R*alpha_j'",
        "source_new": "x_new = E_j*x",
        "partial_sum_new": "s_new = E_i*s",
        "whole_sum_new": "v_new = E_i*v",
    },
    "The small-width gradient: its bases, sweeps and induction hypotheses": {
        "basis": "B_i'*B_i = I[k_i]",
        **_at_both_ends(contains="B_#*B_#'*alpha_# = alpha_#"),
        "closed": "B_j*B_j'*W'*B_i = W'*B_i",
        "same_output_small": "f_small = f_red",
        "source_small": "x_small = B_j'*alpha_j*x_red",
        "whole_sum_small": "v_small = B_i'*alpha_i*v_red",
        "source_lifts": "x = B_j*x_small",
        "whole_sum_lifts": "v = B_i*v_small",
        "partial_pull_lifts": "r = B_j*r_small",
        "whole_pull_lifts": "g = B_i*g_small",
        "delta_lifts": "d = B_i*d_small",
        "gradient_lifts": "G = B_i*G_small*B_j'",
    },
    "A loss that a linear map M keeps: the chain rule, kinds of M, and induction hypotheses": {
        "chain_rule_w": "grad(w) = M'*grad(M*w)",
        "chain_rule_z": "grad(z) = M'*grad(M*z)",
        "orthogonal_M": "M*M' = I[p]",
        "idempotent_M": "M*M = M",
        "symmetric_M": "M' = M",
        "image": "z = M*w",
        "offset": "w = w0 - M*w0 + z",
        "fixed": "M*z = z",
    },
    "Householder reflections": {
        "symmetric_N": "N' = N",
        "idempotent_N": "N*N = N",
        "first_row": "N*o = o",
        "unit": "o'*o = 1",
        "nested": "N*K = N",
        "length": "rho*rho = q_next'*C'*N*C*q_next",
        "normal": "h = N*C*q_next - rho*o",
        "scale": "c*h'*h*h = 2*h",
        "supported": "N*h = h",
        "half": "h'*h = 2*h'*C*q_next",
        "product": "W = Q_i*C",
        "cleared": "K*C*q = 0",
        "top_rows": "C = inc_i*C_top",
    },
    "Blocks side by side": {
        "own_columns": "J'*J = I[n_j]",
        "earlier_columns": "J_0'*J_0 = I[l_0]",
        "apart": "J_0'*J = 0",
        "all_columns": "J_0*J_0' + J*J' = I[l]",
        "bias_column": "J_b'*J_b = 1",
        "bias_apart": "J_b'*J = 0",
    },
    "Muon": {
        "same_factor": "zeta = zeta_red",
        "iterate": "Psi = alpha_i*Psi_red*alpha_j'",
        "horner": "Phi = alpha_i*Phi_red*alpha_j'",
    },
    "Conservation laws: kinds of vertex, and induction hypotheses": {
        "linear_value": "a = v",
        "linear_pullback": "d = g",
        "gated_value": "a = Lambda*v",
        "gated_pullback": "d = Lambda*g",
        "diagonal": "o'*Lambda = c*o'",
        "entering": "H_one = v*d'",
        "leaving": "O_one = g*a'",
        "value_entry": "o'*a = c*o'*v",
        "delta_entry": "o'*d = c*o'*g",
        "balanced": "H = O'",
        "balanced_entry": "o'*H*o = o'*O*o",
    },
    "A subspace that descent stays in": {
        "columns_within": "Pi*W = W",
        "rows_within": "Pi*Y' = Y'",
        "partial_sum_within": "Pi*s = s",
        "sum_within": "Pi*v = v",
        "partial_pull_within": "Pi*g_part = g_part",
        "pull_within": "Pi*g = g",
        "value_within": "Pi*a = a",
        "delta_within": "Pi*d = d",
        "gradient_within": "Pi*G = G",
        "gradient_out_within": "Pi*G_out' = G_out'",
    },
}

HYPOTHESES = {name: text for group in GROUPS.values() for name, text in group.items()}


def declarations(*formulas: str) -> dict[str, Any]:
    """The matrices and functions in these formulas, as a certificate declares them."""
    names = set(kernel.NAME.findall(" ".join(formulas)))
    return {
        "matrices": {name: list(shape) for name, shape in SHAPES.items() if name in names},
        "functions": {name: shapes for name, shapes in FUNCTIONS.items() if name in names},
    }


def signature(formula: str) -> kernel.Signature:
    """The kernel's reader for a formula or an equation in these symbols."""
    return kernel.Signature(declarations(formula) | {"hypotheses": {}, "conclusions": {}})
