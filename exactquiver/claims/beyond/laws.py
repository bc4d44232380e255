"""What descent conserves at a linear, a ReLU and a radial vertex."""

from typing import Any

import numpy as np

import exactquiver as eq
from exactquiver.claims.oracles import training
from exactquiver.claims.oracles.cases import Case
from exactquiver.claims.oracles.comparing import Pairs, compare
from exactquiver.claims.reference.compression import gram_schmidt
from exactquiver.claims.reference.networks import Activation, Graph, Weights, chain
from exactquiver.claims.running import theorem
from exactquiver.claims.working import Working

# Two edges enter u and two leave it. The laws are checked there.
_SKIP = Graph(
    "(2,7,2,1) with a skip edge",
    (("b", "u"), ("x", "u"), ("u", "v"), ("u", "y"), ("v", "y")),
    {"b": 1, "x": 2, "u": 7, "v": 2, "y": 1},
    ("b",),
)


def _pairing(A: Weights, B: Weights, vertex: Any) -> Any:
    """The bilinear form of which the balance is the square."""
    entering = sum(A[edge] @ B[edge].T for edge in A if edge[1] == vertex)
    return entering - sum(A[edge].T @ B[edge] for edge in A if edge[0] == vertex)


def _constant(case: Case, diagonal: bool) -> Pairs:
    yield from training.gradients(case)
    G = case.read(case.losses()[0].gradient(case.network, "plain").weights)
    half = _pairing(case.reference.W, G, case.graph.hidden[0])
    slope = np.diag(half) if diagonal else half + half.T
    yield "the law's derivative along the gradient", slope, 0 * slope


def _cross_check_law(work: Working, profile: str, diagonal: bool) -> None:
    activations = Activation(profile, radial=False), Activation("tanh", radial=False)
    cases = Case(_SKIP, "float64", activations), Case(chain(2, 3, 2), "exact", activations)
    compare(work, "The gradient and the law", _constant, *cases, diagonal=diagonal)


@theorem("law-linear")
def linear(work: Working) -> None:
    _cross_check_law(work, "identity", diagonal=False)


@theorem("law-relu")
def relu(work: Working) -> None:
    _cross_check_law(work, "relu", diagonal=True)


def _in_span(case: Case) -> Pairs:
    vertex = case.graph.hidden[0]

    def around(W: Weights) -> Any:
        return np.hstack([A if i == vertex else A.T for (j, i), A in W.items() if vertex in (j, i)])

    yield from training.runs(case)
    run = eq.train(case.network, case.losses()[0], "1/20", 4, method="plain", progress=False)
    basis, trained = gram_schmidt(around(case.reference.W)), around(case.read(run.network.weights))
    yield "the projection on the first span", trained, basis @ basis.T @ trained


@theorem("law-radial-span")
def radial_span(work: Working) -> None:
    cases = Case(chain(1, 6, 1), "float64"), Case(_SKIP, "float64", (Activation("sigmoid"),), shifts=True)
    compare(work, "Descent and its span", _in_span, *cases)
