"""The inductions that the theorems share: along the two sweeps, and over the steps of descent."""

from exactquiver.prover.paper.derivation import Induction, Plan, Substitution, Use, put
from exactquiver.prover.paper.facts import FACTORED, named

MORPHISM = "isometry_i isometry_j morphism"
SAME_COST = "cost(f, y) = cost(f_red, y)"

# The two isometric morphisms of which alpha = Q*inc is the composite.
BY_INC = {"alpha_i": "inc_i", "alpha_j": "inc_j", "W": "T"}
BY_Q = {"alpha_i": "Q_i", "alpha_j": "Q_j", "m_i": "n_i", "m_j": "n_j", "R": "T"}

_AT_STEP_K = {"W": "W_k", "R": "R_k", "t": "t_k", "t_red": "t_red_k"}
_AT_THE_START = {"W_k": "W", "R_k": "R", "t_k": "t", "t_red_k": "t"}
_SHIFT_STEP = {"t_k": "t_next", "t_red_k": "t_red_next"}


def summed(invariant: str, terms: Substitution, *body: Use, last: Substitution | None = None) -> Induction:
    """The induction over some sums, which start at 0 and each gain one of the `terms`."""
    base, following = {s: f"0*{s}" for s in terms}, {s: f"{s} + {term}" for s, term in terms.items()}
    return Induction("terms", named(invariant), base, (following,), body, last or {})


def _muon(moved: dict[str, str]) -> list[Use | Induction]:
    """From the velocities to the directions Psi and Psi_red, and then the step along them."""
    terms = {"Phi": "c*Psi + Phi*Psi'*Psi", "Phi_red": "c*Psi_red + Phi_red*Psi_red'*Psi_red"}
    polynomial = Induction("iterations", named("horner"), {s: f"0*{s}" for s in terms}, (terms,), (Use("muon-term"),))
    place = moved | {"V": put("xi*P + omega*V", moved), "V_red": put("xi*G_red + omega*V_red", moved)}
    place |= {"P": "Psi", "G_red": "Psi_red"}
    start = {"Psi": put("zeta*V", place), "Psi_red": put("zeta_red*V_red", place)}
    return [
        Use("muon-blend", moved),
        *(Use(name, place) for name in ("muon-norm", "norm", "muon-start")),
        Induction("iterations", named("iterate"), start, ({"Psi": "Phi", "Psi_red": "Phi_red"},), (polynomial,)),
        *(Use(name, place) for name in ("step", "shift-muon")),
    ]


def _descent(rule: str, projected: bool) -> Plan:
    """An isometric morphism carries k steps from R to k steps from W: projected ones, or if it is square plain ones."""
    place = _AT_STEP_K | ({} if projected else {"U": "0*W", "P": "G"})
    direction = Use("projected-gradient" if projected else "plain-gradient")
    split, base = "split" if projected else "whole", _AT_THE_START
    given, moving = f"{split} {'unreached' if projected else 'unitary'}", ""
    if rule in ("momentum", "muon"):
        moving, base = "velocity same_shift_velocity", base | {s: f"0*{s}" for s in ("V", "V_red", "S", "S_red")}
        velocities = {"V": put("beta*V + P", place), "V_red": "beta*V_red + G_red"}
        velocities |= {"S": "beta*S + D", "S_red": "beta*S_red + D_red"}
        moved = zip(_AT_STEP_K.values(), velocities.values(), strict=True)
        following = velocities | {name: f"{name} - eta*({velocity})" for name, velocity in moved}
        body: list[Use | Induction] = [direction, Use("momentum", place), Use("shift-momentum", place)]
        if rule == "muon":
            following |= {"W_k": "W_next", "R_k": "R_next"}
            following |= {f"t{r}_k": f"t{r}_k - eta*rule(D{r}, {velocities['S' + r]})" for r in ("", "_red")}
            body += _muon(place | velocities)
    elif rule == "penalty":
        whole = "(G + 2*kappa*W_k)"
        along = f"({whole} - (I[n_i] - alpha_i*alpha_i')*{whole}*alpha_j*alpha_j')" if projected else whole
        following = _SHIFT_STEP | {"W_k": f"W_k - eta*{along}", "R_k": "R_k - eta*(G_red + 2*kappa*R_k)"}
        body = [Use("penalty" if projected else "plain-penalty", place), Use("shift-step", place)]
        if projected:
            split, base, following = "scaled_split", base | {"c": "1"}, following | {"c": "(1 - 2*eta*kappa)*c"}
    else:
        following = _SHIFT_STEP | {"W_k": "W_next", "R_k": "R_next"}
        body = [direction, Use("step", place), Use("shift-step", place)]
    invariant = tuple(put(text, _AT_STEP_K) for text in named(f"{split} same_shift morphism {moving}"))
    return Plan(
        "An isometric morphism carries descent from $R$ to descent from $W$, and the shifts stay equal.",
        named(f"{MORPHISM} {given}"),
        (*invariant[:2], *named("true_gradient")),
        (Induction("steps", invariant, base, (following,), (Use("gradients", _AT_STEP_K), *body)),),
        "radial",
    )


def identities(rule: str) -> tuple[str, ...]:
    """The two identities of Theorem 4.7, each with its shifts. Under a penalty, c is (1 - 2*eta*kappa)^k."""
    second = f"T_proj = inc_i*R_k*inc_j' + {'c*' * (rule == 'penalty')}Q_i'*U*Q_j"
    return "W_k = Q_i*T_k*Q_j'", "t_k = t_turned", second, "t_proj = t_red_k", *named("true_gradient")


def _both_identities(rule: str) -> Plan:
    return Plan(
        "Both identities of 4.7 hold for an isometric morphism with an orthogonal factorisation.",
        named(f"{FACTORED} {MORPHISM}"),
        (*named("interpolating"), *identities(rule)),
        (
            *map(Use, ("splitting", "interpolation", "turning", "turning-back", "truncation")),
            Use(f"plain {rule}", BY_Q | {"R_k": "T_k", "t_red_k": "t_turned"}),
            Use(f"projected {rule}", BY_INC | {"U": "Q_i'*U*Q_j", "W_k": "T_proj", "t_k": "t_proj"}),
        ),
        "radial",
    )


def _forward(kind: str, given: str, activation: str) -> Plan:
    return Plan(
        "An isometric morphism carries each vector of the forward sweep.",
        named(given),
        named("source whole_sum same_output"),
        (
            Induction(
                "vertices",
                named("source"),
                base={"alpha_j": "I[n_j]", "x_red": "x"},
                following=({"alpha_j": "alpha_i", "x": "a", "x_red": "a_red"},),
                body=(
                    summed(
                        "partial_sum",
                        {"s": "W*x", "s_red": "R*x_red"},
                        Use("incoming-edge"),
                        last={"s": "v", "s_red": "v_red"},
                    ),
                    Use(activation),
                ),
                last={"alpha_j": "I[out]", "x": "f", "x_red": "f_red"},
            ),
        ),
        kind,
    )


_RULES = "descent", "momentum", "penalty", "muon"

LEMMAS = {
    "sweep": Plan(
        "The QR sweep gives an isometric morphism, with an orthogonal factorisation.",
        (),
        named(f"{FACTORED} {MORPHISM} triangular reduced"),
        (
            Use("QR"),
            Use("qr-sweep"),
            Use("isometry", {f"{name}_i": f"{name}_j" for name in ("Q", "inc", "alpha", "n", "m")}),
        ),
    ),
    "forward": _forward("radial", "isometry_i morphism same_shift", "activation"),
    "rescaled forward": _forward("rescaling", "morphism", "rescaling"),
    "gradients": Plan(
        "An isometric morphism keeps the loss, and the gradients correspond.",
        named(f"{MORPHISM} same_shift"),
        (SAME_COST, *named("gradient_rows gradient_columns same_shift_gradient true_gradient")),
        (
            Use("forward"),
            Use("output"),
            Use("chain rule"),
            Induction(
                "vertices",
                named("whole_pull"),
                base={"alpha_i": "I[out]", "g": "dcost(f, y)", "g_red": "dcost(f_red, y)"},
                following=({"alpha_i": "alpha_j", "g": "r", "g_red": "r_red"},),
                body=(
                    Use("jacobian"),
                    summed("partial_pull", {"r": "W'*d", "r_red": "R'*d_red"}, Use("outgoing-edge")),
                ),
            ),
            summed("gradient_rows gradient_columns", {"G": "d*x'", "G_red": "d_red*x_red'"}, Use("sample")),
            summed("same_shift_gradient", {"D": "e", "D_red": "e_red"}, Use("shift-sample")),
        ),
        "radial",
    ),
    **{f"plain {rule}": _descent(rule, projected=False) for rule in _RULES},
    **{f"projected {rule}": _descent(rule, projected=True) for rule in _RULES},
    **{f"identities of {rule}": _both_identities(rule) for rule in _RULES},
}
