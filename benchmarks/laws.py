"""The dimension and the conservation laws of any network, on many small linear ones and on some of 1,014 weights."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import exactquiver as eq
from benchmarks.comparison import figure, print_row


def linear() -> str:
    rng = np.random.default_rng(0)
    architectures = [rng.integers(2, 6, rng.integers(3, 6)).tolist() for _ in range(50)]
    nets = (eq.Network(eq.Representation.random(w, bias=False), eq.Pointwise("identity")) for w in architectures)
    return f"{sum(eq.conserved(net).complete.status == 'proved' for net in nets)} proved"


def large(question: Callable[[eq.Network], object], activation: eq.Activation) -> str:
    return str(question(eq.Network(eq.Representation.initial((10, 24, 24, 6)), activation))).split("\n")[0]


def run(only: str) -> None:
    jobs: dict[str, Callable[[], str]] = {"conserved, 50 linear architectures": linear}
    for activation in eq.Pointwise("relu"), eq.Radial("r + r^3 + r^7"), eq.Pointwise("tanh"):
        jobs |= {f"{f.__name__}, {activation!r}": partial(large, f, activation) for f in (eq.dimension, eq.conserved)}
    print_row("Job", "Answer", "Time")
    print_row(*["---"] * 3)
    for name, job in jobs.items():
        if only in name:
            start = time.perf_counter()
            print_row(name, job(), f"{figure(time.perf_counter() - start)} s")
