"""A float32 ReLU network against a copy with its neurons permuted, and rescaled by factors from 1/1000 to 1000."""

import time

import numpy as np

import exactquiver as eq
from benchmarks.comparison import figure, print_row

WIDTHS = [(784, 512, 512, 10), (784, 2200, 2200, 10)]


def pair(widths: tuple[int, ...]) -> list[eq.Network]:
    rng = np.random.default_rng(0)
    layers = list(eq.Representation.initial(widths).layers)
    copy = [np.array(layer) for layer in layers]
    for k, width in enumerate(widths[1:-1]):
        order, factors = rng.permutation(width), 10 ** rng.uniform(-3, 3, width)
        copy[k] = copy[k][order] * factors[:, None]
        copy[k + 1][:, 1:] = copy[k + 1][:, 1:][:, order] / factors
    weights = (eq.Representation.from_layers([layer.astype(np.float32) for layer in side]) for side in (layers, copy))
    return [eq.Network(W, eq.Pointwise("relu")) for W in weights]


def run(only: str) -> None:
    jobs = {
        "same_function": lambda a, b: eq.check.same_function(a, b).status,
        "error_bound on the unit ball": lambda a, b: f"{eq.error_bound(a, b, 1):.1e}",
        "align": lambda a, b: eq.check.equal(eq.align(a, b) @ a.weights, b.weights).status,
    }
    print_row("Job", "Answer", "Time")
    print_row(*["---"] * 3)
    for widths in WIDTHS:
        for job, answer in jobs.items():
            if only in (name := f"{job} {widths}"):
                networks, start = pair(widths), time.perf_counter()
                print_row(name, answer(*networks), f"{figure(time.perf_counter() - start)} s")
