"""Projected descent: Theorem 4.7, its lemmas, and its forms without biases and with shifts, momentum or a penalty."""

from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import EXPANDED, SKIP, chain, skip
from exactquiver.claims.paper.compression import cross_check_decompose
from exactquiver.claims.running import theorem
from exactquiver.claims.working import Working

SAMPLES = [[1], [-2]], [[2], [1]]
RATE = sp.Rational(1, 10)


def rational(W: eq.Representation) -> eq.Network:
    """A network whose h(r)/r is rational in r^2, so that exact training meets no root."""
    return eq.Network(W, eq.Radial("r/(1 + r^2)"))


def trained(W: eq.Representation, steps: int = 2, l2: Any = 0, **options: Any) -> eq.Representation:
    """The weights after some exact steps, for a network with one input and one output."""
    return eq.train(rational(W), eq.Loss(*SAMPLES, l2=l2), rate=RATE, steps=steps, **options).network.weights


def _cross_check_training(work: Working, label: str, net: eq.Network) -> None:
    work.cross_check(f"two steps on {label}", eq.check.projected_descent(net, eq.Loss(*SAMPLES), rate=RATE, steps=2))


@theorem("thm-4.7")
def theorem_4_7(work: Working) -> None:
    for architecture in EXPANDED:
        verdict = eq.check.projected_descent(architecture.zeros())
        work.cross_check(f"all weights of {architecture}, entry by entry", verdict)
    _cross_check_training(work, "(1,3,1) of rank one, exactly", rational(chain(1, 3, 1).rank_one()))
    oracles.descent(work)


@theorem("prop-F.2")
def proposition_f2(work: Working) -> None:
    for label, W in ("random weights", SKIP.random()), ("layers of rank one", SKIP.rank_one()):
        d = eq.decompose(W)
        T = d.Q.inverse() @ W
        verdicts = [eq.check.equal(T.projected(), T), eq.check.equal(T.truncated(), d.R)]
        work.cross_check(f"{SKIP} with {label}", eq.Verdict.all(verdicts))
    oracles.projection(work)


@theorem("lem-F.7")
def lemma_f7(work: Working) -> None:
    T, loss = skip(1, 3, 6, 1).random().projected(), eq.Loss(*SAMPLES)
    R = T.truncated()
    wide, narrow = loss.gradient(rational(T)), loss.gradient(rational(R))
    work.cross_check("the loss of padded weights", eq.check.equal(loss(rational(R.padded(T.dims))), narrow.loss))
    work.cross_check("the loss of interpolating weights", eq.check.equal(wide.loss, narrow.loss))
    work.cross_check("their gradient", eq.check.equal(wide.weights.projected(), narrow.weights.padded(T.dims)))


@theorem("rem-F.6")
def remark_f6(work: Working) -> None:
    W = chain(1, 3, 4, 1).random()
    Q, G = eq.decompose(W).Q, eq.Loss(*SAMPLES).gradient(rational(W)).weights
    expected = W - RATE * (Q @ (Q.inverse() @ G).projected())
    work.cross_check("a step of train on (1,3,4,1)", eq.check.equal(trained(W, steps=1, projected=True), expected))


@theorem("prop-H.1")
def proposition_h1(work: Working) -> None:
    work.show("The steps hold on any neural-adapted quiver, and none needs an edge from a bias vertex")
    cross_check_decompose(work, symbolic=chain(2, 3, 1, bias=False), deficient=chain(3, 5, 2, 6, 3, bias=False))
    _cross_check_training(work, "no-bias (1,3,1), exactly", rational(chain(1, 3, 1, bias=False).random()))
    oracles.no_bias(work)


@theorem("thm-H.4")
def theorem_h4(work: Working) -> None:
    W = chain(1, 6, 7, 1).random()
    work.cross_check("decompose (1,6,7,1)", eq.check.decomposition(W, eq.decompose(W)))
    s, t = sp.symbols("s t", real=True)
    net = eq.Network(W, eq.Radial(sp.Function("h")), shifts={1: s, 2: t})
    work.cross_check("compress it with symbolic shifts", eq.check.same_function(net, eq.compress(net)))
    net = eq.Network(W, eq.Radial("sigmoid"), shifts={1: "1/2", 2: "-1/3"}).to("mp", digits=50)
    _cross_check_training(work, "it with shifted sigmoids, at 50 digits", net)
    oracles.shifts(work)


def _cross_check_identities(work: Working, decay: Any, **options: Any) -> None:
    """Two exact steps of each descent on (1,3,1), after which U should have been multiplied by `decay`."""
    W = chain(1, 3, 1).random()
    d = eq.decompose(W)
    turned = d.Q @ trained(d.Q.inverse() @ W, **options)
    work.cross_check("the first identity, after two steps on (1,3,1)", eq.check.equal(trained(W, **options), turned))
    expected = d.Q @ trained(d.R, **options).padded(W.dims) + decay * d.U
    work.cross_check("the second", eq.check.equal(trained(W, projected=True, **options), expected))


@theorem("sec-6-momentum")
def momentum(work: Working) -> None:
    _cross_check_identities(work, decay=1, momentum="1/2")
    oracles.momentum(work)


@theorem("sec-6-l2")
def penalty(work: Working) -> None:
    kappa = sp.Rational(1, 3)
    _cross_check_identities(work, decay=(1 - 2 * RATE * kappa) ** 2, l2=kappa)
    oracles.penalty(work)


@theorem("wide-gradient")
def wide_gradient(work: Working) -> None:
    loss = eq.Loss(*SAMPLES)
    for architecture in chain(1, 8, 8, 1), skip(1, 12, 9, 1):
        for label, W in ("random weights", architecture.random()), ("layers of rank one", architecture.rank_one()):
            plain, reduced = (loss.gradient(rational(W), method=method).weights for method in ("plain", "reduced"))
            work.cross_check(f"both methods, exactly, for {label} on {architecture}", eq.check.equal(reduced, plain))
    oracles.small_widths(work)
