"""Every claim, in the order of display."""

import difflib

import exactquiver as eq
from exactquiver.claims.beyond import extensions, laws, widths
from exactquiver.claims.paper import (
    adam,
    compression,
    descent,
    example_f4,
    example_h2,
    experiments,
    factorisation,
    first_order,
    gradient,
    layers,
    morphisms,
    remarks,
    sigmoid,
    symmetries,
)
from exactquiver.claims.running import Claim
from exactquiver.claims.slides import cubics, families, hesse, quadrics, quartics

EXPERIMENTS = (experiments.same_function, experiments.same_descent, experiments.time_to_fit)
"""These take minutes, so they are run only on request."""

SECTIONS: dict[str, tuple[Claim, ...]] = {
    'Statements of "Model compression via symmetries of the parameter space"': (
        layers.lemma_3_1,
        symmetries.equation_3_1,
        compression.theorem_4_3,
        compression.example_4_5,
        compression.figure_3,
        gradient.backward_pass,
        descent.theorem_4_7,
        factorisation.theorem_b2,
        symmetries.proposition_c2,
        symmetries.proposition_c4,
        symmetries.lemma_d3,
        layers.proposition_d5,
        symmetries.lemma_e1,
        layers.lemma_e6,
        descent.proposition_f2,
        descent.lemma_f7,
        descent.remark_f6,
        example_f4.example,
        layers.lemma_g9,
        compression.conjecture_g17,
        descent.proposition_h1,
        example_h2.example,
        descent.theorem_h4,
        morphisms.lemma_i3,
        morphisms.remark_i6,
        morphisms.proposition_i7,
        morphisms.theorem_i11,
        morphisms.proposition_i12,
    ),
    "Errata in the paper": (
        example_f4.gap,
        example_f4.action,
        example_f4.footnote_8,
        example_h2.gap,
        remarks.remark_d7,
        remarks.example_g2,
        factorisation.algorithm_2,
        sigmoid.origin,
    ),
    "Our own readings and questions, which are not slips of the authors": (
        sigmoid.activated_output,
        first_order.in_the_rate,
        adam.symmetry,
    ),
    "The questions of the paper's Section 6": (
        first_order.in_the_residual,
        descent.momentum,
        adam.projected,
        descent.penalty,
        descent.wide_gradient,
    ),
    "Beyond the paper": (
        widths.optimal,
        extensions.muon,
        extensions.rescaling,
        laws.linear,
        laws.relu,
        laws.radial_span,
    ),
    'The slides "Geometry of Deep Polynomial Neural Network"': (
        quadrics.weight_map,
        quadrics.symmetric_matrices,
        quadrics.determinant,
        cubics.not_closed,
        hesse.normal_form,
        hesse.rank_4,
        hesse.rank_5,
        cubics.four_neurons,
        cubics.five_neurons,
        quartics.expansion,
        quartics.closing_question,
        families.closed_examples,
        families.alexander_hirschowitz,
    ),
    "The experiments of the paper's Section 5": EXPERIMENTS,
}

CLAIMS = tuple(claim for section in SECTIONS.values() for claim in section if claim not in EXPERIMENTS)
"""What `verify` runs by default."""


def find(id: str) -> Claim:
    """The claim with this id, in any letter case.

    >>> find("THM-h.4").id
    'thm-H.4'
    """
    known = {claim.id.casefold(): claim for claim in CLAIMS + EXPERIMENTS}
    wanted = id.strip().casefold()
    if wanted in known:
        return known[wanted]
    if wanted.endswith((".json", ".safetensors", ".npz", ".pt")):
        raise eq.Error(
            f"verify takes ids and .py files of claims. For a network such as {id}, see compress and compare."
        )
    near = [key for key in known if wanted and wanted in key] or difflib.get_close_matches(wanted, known)
    if near:
        raise eq.Error(f"No claim has the id {id!r}. Did you mean {' or '.join(known[key].id for key in near)}?")
    raise eq.Error(f"No claim has the id {id!r}. The ids are {', '.join(claim.id for claim in known.values())}.")
