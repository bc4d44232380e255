"""The paper's theorems for all widths, under the ids of their claims: the words, the equations, and then the proof."""

from exactquiver.errors import Error
from exactquiver.prover.paper.derivation import Induction, Plan, Theorem, Use, earlier, put
from exactquiver.prover.paper.facts import named
from exactquiver.prover.paper.laws import LAWS
from exactquiver.prover.paper.lemmas import BY_INC, BY_Q, LEMMAS, MORPHISM, SAME_COST, identities, summed
from exactquiver.prover.paper.statements import REFLECTION


def _uses(*names: str) -> tuple[Use, ...]:
    return tuple(map(Use, names))


_COMPRESSED = named("orthogonal_i factor_i split unreached triangular reduced same_output")
_ONE_SHIFT = {"t_red": "t"}
_STEPPED = {"w": "w - eta*grad(w)", "z": "z - eta*grad(z)"}
_FROM_W0 = {"w": "w0", "z": "M*w0"}
_REFLECTED = {"Q_i": f"Q_i*{REFLECTION}", "C": f"{REFLECTION}*C"}
_SMALL = {"alpha_i": "B_i'*alpha_i", "alpha_j": "B_j'*alpha_j", **{name: f"{name}_small" for name in "Wxvf"}}
_SMALL_AT_SHIFT = "nu(v_small'*v_small, t)*v_small'*g_small"


def _descent(says: str, rule: str) -> Plan:
    return Plan(says, (), identities(rule), _uses("sweep", f"identities of {rule}"), "radial")


def _both_theorems(says: str) -> Plan:
    shows = *_COMPRESSED, *identities("descent")
    return Plan(says, named("same_shift"), shows, _uses("thm-4.3", "thm-4.7"), "radial")


THEOREMS = {
    "lem-3.1": Plan(
        "A representation of the neural quiver is the same thing as an affine map $[b | A]$ for each layer, and the "
        "correspondence is a linear isomorphism. On any quiver it is one matrix for each vertex that is not a source.",
        (),
        named("one_matrix affine_maps"),
        _uses("columns", "blocks", "edge by edge", "affine", "affine maps"),
    ),
    "eq-3.1": Plan(
        "Change of basis at the hidden vertices is a linear group action, on any quiver.",
        named("right_inverse_E right_inverse_F inverse_FE"),
        (
            "F_i*(E_i*W*E_j_inv)*F_j_inv = (F_i*E_i)*W*FE_j_inv",
            "I[n_i]*W*I[n_j] = W",
            "E_i*(W + c*Z)*E_j_inv = E_i*W*E_j_inv + c*E_i*Z*E_j_inv",
        ),
        _uses("action"),
    ),
    "thm-4.3": Plan(
        "Any weights split as $W = Q*R + U$, with $Q$ orthogonal and $R$ of the reduced widths and triangular at the "
        "hidden layers, so that $R$ computes the same function as $W$.",
        named("same_shift"),
        _COMPRESSED,
        _uses("sweep", "splitting", "forward"),
        "radial",
    ),
    "thm-4.7": _descent(
        "For every $k$, $k$ steps of gradient descent commute with $Q$, and $k$ projected steps from $Q^-1*W$ give the "
        "result of $k$ plain steps from $R$, plus $Q^-1*U$. This holds on every neural-adapted quiver, for any cost.",
        "descent",
    ),
    "thm-B.2": Plan(
        "Every real matrix, tall, square or wide and of any rank, is $Q*inc*R$ with $Q$ orthogonal and $R$ upper "
        "triangular. Unless the matrix is tall, $inc$ is the identity; unless it is wide, $R$ is square.",
        (),
        ("W = Q_i*inc_i*C_top", *named("orthogonal_i triangular_top")),
        (
            Induction(
                "columns",
                named("orthogonal_i product cleared"),
                base={"Q_i": "I[n_i]", "C": "W", "K": "I[n_i]", "q": "0*q"},
                following=(_REFLECTED, _REFLECTED | {"K": "N - o*o'", "q": "q_next"}),
                body=_uses("coordinates", "real numbers", "normal", "reflection", "next-column", "earlier-column"),
            ),
            *_uses("triangle", "top-rows"),
        ),
    ),
    "prop-C.2": Plan(
        "An orthogonal map that keeps a loss commutes with its gradient, and with any number of steps of descent.",
        named("kept_loss orthogonal_M"),
        ("M*grad(w) = grad(M*w)", *named("image")),
        (Induction("steps", named("image"), _FROM_W0, (_STEPPED,), _uses("linear chain rule", "symmetry")),),
    ),
    "prop-C.4": Plan(
        "If an orthogonal projection $M$ keeps a loss, then $k$ steps from $w$ give $w - M*w$, plus the result of $k$ "
        "steps from $M*w$. The proposition's first part is the chain rule.",
        named("kept_loss idempotent_M symmetric_M"),
        named("offset"),
        (
            Use("projected-start"),
            Induction(
                "steps",
                named("offset fixed"),
                _FROM_W0,
                (_STEPPED,),
                (Use("linear chain rule"), Use("linear chain rule", {"w": "z"}), Use("invariant-projection")),
            ),
        ),
    ),
    "lem-D.3": Plan(
        "Changing the basis of the weights and conjugating the activations keeps the function.",
        named("inverse_i inverse_j"),
        ("f_new = f",),
        (
            Induction(
                "vertices",
                named("source_new"),
                base={"E_j": "I[n_j]", "x_new": "x"},
                following=({"E_j": "E_i", "x": "sigma(v)", "x_new": "E_i*sigma(E_i_inv*v_new)"},),
                body=(
                    summed(
                        "partial_sum_new",
                        {"s": "W*x", "s_new": "(E_i*W*E_j_inv)*x_new"},
                        Use("conjugated-edge"),
                        last={"s": "v", "s_new": "v_new"},
                    ),
                    Use("conjugated-activation"),
                ),
                last={"E_j": "I[out]", "x": "f", "x_new": "f_new"},
            ),
        ),
        "any",
    ),
    "lem-E.1": Plan(
        "Activations commute with every isometry, and so with orthogonal maps and with inclusions.",
        named("isometry_i whole_sum same_shift"),
        ("a = alpha_i*a_red",),
        _uses("activation"),
        "radial",
    ),
    "prop-F.2": Plan(
        "$Q^-1*W = R + Q^-1*U$ lies in the interpolating space, and $R$ is its top left blocks.",
        (),
        ("T = inc_i*R*inc_j' + Q_i'*U*Q_j", *named("interpolating top_left")),
        _uses("sweep", "splitting", "interpolation", "turning"),
    ),
    "prop-I.7": Plan(
        "An isometric morphism keeps the function of a network.",
        named("isometry_i morphism same_shift"),
        named("same_output"),
        _uses("forward"),
        "radial",
    ),
    "lem-F.7": Plan(
        "Padding with zeros keeps the loss. So does cutting interpolating weights down to their top left blocks, and "
        "their projected gradient is the padded gradient of those blocks.",
        named("inclusion_i inclusion_j interpolating top_left same_shift"),
        (put(SAME_COST, {"f": "f_new"}), SAME_COST, "P = inc_i*G_red*inc_j'", *named("true_gradient")),
        (
            Use("padding"),
            Use("prop-I.7", BY_INC | {"W": "inc_i*R*inc_j'", "f": "f_new"}),
            Use("output", {"f": "f_new"}),
            Use("truncation"),
            Use("gradients", BY_INC),
            Use("projected-gradient", BY_INC),
        ),
        "radial",
    ),
    "rem-F.6": Plan(
        "A projected step from $Q^-1*W$, carried back by $Q$, is a step of gradient descent from $W$ with the gradient "
        "projected orthogonally on $Q$ times the interpolating space.",
        named("in_subspace"),
        (
            "G_turned = Q_i'*G*Q_j",
            "Q_i*(I[n_i] - inc_i*inc_i')*T*inc_j = (I[n_i] - alpha_i*alpha_i')*W*alpha_j",
            "Q_i*(T - eta*(Q_i'*G*Q_j - (I[n_i] - inc_i*inc_i')*Q_i'*G*Q_j*inc_j*inc_j'))*Q_j' = W - eta*P",
            *named("nearest true_gradient"),
        ),
        (
            *_uses("sweep", "splitting", "turning"),
            *(Use(name, BY_Q | _ONE_SHIFT | {"G_red": "G_turned"}) for name in ("gradients", "plain-gradient")),
            *_uses("original-basis", "orthogonal-projection", "trace"),
        ),
        "radial",
    ),
    "conj-G.17": Plan(
        "The splitting $W = Q*R + U$, with $R$ computing the same function as $W$, exists on every neural-adapted "
        "quiver. The paper leaves this open; no priority is claimed for the proof.",
        named("same_shift"),
        _COMPRESSED,
        _uses("thm-4.3"),
        "radial",
    ),
    "prop-H.1": _both_theorems("Theorems 4.3 and 4.7 hold without biases, at the no-bias reduced widths."),
    "thm-H.4": _both_theorems("Theorems 4.3 and 4.7 hold when each activation has a trainable shift."),
    "lem-I.3": Plan(
        "Isometric morphisms compose, and are injective at every vertex.",
        named("isometry_i morphism second_isometry second_morphism in_kernel"),
        ("(alpha_i*gamma_i)'*(alpha_i*gamma_i) = I[k_i]", "W*(alpha_j*gamma_j) = (alpha_i*gamma_i)*X", "u = 0"),
        _uses("composition", "injection"),
    ),
    "rem-I.6": Plan(
        "Where an isometric morphism is square, it is invertible, it fixes $Q$, and $U$ is zero on the edges that "
        "leave.",
        named(f"{MORPHISM} square_j"),
        ("alpha_j*alpha_j' = I[n_j]", "Q_j = alpha_j*inc_j'", "U = 0"),
        _uses("completion", "splitting", "square-source"),
    ),
    "thm-I.11": LEMMAS["identities of descent"]._replace(
        says="For any isometric morphism from $R$ to $W$, and any orthogonal factorisation $Q$ of it, $Q^-1*W$ is "
        "interpolating and both identities of 4.7 hold.",
        proof=_uses("identities of descent"),
    ),
    "prop-I.12": Plan(
        "Any weights receive an isometric morphism from weights of the reduced widths: $Q*inc$, from the "
        "decomposition.",
        (),
        named(f"{MORPHISM} factor_i reduced"),
        _uses("sweep"),
    ),
    "sec-6-momentum": _descent("Descent with momentum, from rest, satisfies both identities of 4.7.", "momentum"),
    "sec-6-l2": _descent(
        "With a penalty $kappa*|W|^2$ the first identity of 4.7 holds, and the second with "
        "$(1 - 2*eta*kappa)^k*Q^-1*U$.",
        "penalty",
    ),
    "wide-gradient": Plan(
        "Let the orthonormal columns of $B_j$ span the image of $alpha_j$ and that of $W'*B_i$ for each edge $j -> i$, "
        "with $B = I$ at the sources and the output. Then the gradient at $W$ is $B*G*B'$, where $G$ is the gradient "
        "at $B'*W*B$, and the shifts' gradients are equal. This is not in the paper.",
        named(f"{MORPHISM} basis contains_i contains_j closed"),
        named("gradient_lifts same_shift_gradient true_gradient"),
        (
            Use("small-morphism"),
            Use("forward", _ONE_SHIFT),
            Use("forward", _ONE_SHIFT | _SMALL),
            *_uses("small-forward", "small-output", "chain rule"),
            Induction(
                "vertices",
                named("whole_pull_lifts"),
                base={"B_i": "I[out]", "g": "dcost(f, y)", "g_small": "dcost(f_small, y)"},
                following=({"B_i": "B_j", "g": "r", "g_small": "r_small"},),
                body=(
                    Use("small-jacobian"),
                    summed("partial_pull_lifts", {"r": "W'*d", "r_small": "W_small'*d_small"}, Use("small-edge")),
                ),
            ),
            summed("gradient_lifts", {"G": "d*x'", "G_small": "d_small*x_small'"}, Use("small-sample")),
            summed(
                "same_shift_gradient",
                {"D": "e", "D_red": _SMALL_AT_SHIFT},
                Use("shift-sample", {"e_red": _SMALL_AT_SHIFT}),
            ),
        ),
        "radial",
    ),
    "sec-6-muon": _descent(
        "Muon (Jordan and others) satisfies both identities of 4.7. On each edge it normalises a combination of the "
        "gradient and the velocity, and puts that through maps $G -> G*p(G'*G)$, for any polynomials $p$. The rate "
        "must not depend on the widths.",
        "muon",
    ),
    "sec-6-rescaling": Plan(
        "The decomposition $W = Q*R + U$ compresses a network with rescaling activations (Ganev and Walters): $R$ "
        "computes the same function as $W$, once each $lambda$ is composed with $Q*inc$.",
        (),
        _COMPRESSED,
        _uses("sweep", "splitting", "rescaled forward"),
        "rescaling",
    ),
    **LAWS,
}


def theorem(id: str) -> Theorem:
    """The theorem for all widths behind the claim of this id. It is built only if the steps of its proof fit together.

    It has a `statement`, the equations that it is `given` and `shows`, its `steps`, and what it `trusts`. Its
    `verdict()` has the kernel check the steps.

    >>> theorem("prop-I.7").shows
    ('f = f_red',)
    >>> theorem("prop-I.7").verdict().scope
    'all widths'
    """
    if not isinstance(id, str) or id not in THEOREMS:
        raise Error(f"no theorem has the id {id!r}. The ids are {', '.join(THEOREMS)}.")
    return Theorem(THEOREMS[id], earlier(id, LEMMAS | THEOREMS))
