"""`prove` on the standard facts about Moore–Penrose inverses, each given by Penrose's four equations.

A time is the median of five runs, in seconds of CPU. It includes the kernel's check of the certificate.
"""

import statistics
import time
from typing import Any

import sympy as sp

import exactquiver as eq

RUNS = 5
m, n, k = sp.symbols("m n k", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", m, n), sp.MatrixSymbol("B", n, k)


def penrose(name: str, M: Any) -> tuple[Any, list[Any]]:
    """A new symbol, and the equations that make it the pseudoinverse of M."""
    X = sp.MatrixSymbol(name, M.cols, M.rows)
    return X, [(M * X * M, M), (X * M * X, X), (X.T * M.T, M * X), (M.T * X.T, X * M)]


def questions() -> dict[str, tuple[Any, list[Any]]]:
    (X, of_A), (Y, of_B), (Z, of_AB) = penrose("X", A), penrose("Y", B), penrose("Z", A * B)
    (other, again), (G, of_gram) = penrose("W", A), penrose("G", A.T * A)
    (U, of_left), (V, of_right) = penrose("U", X * A * B), penrose("V", A * B * Y)
    ranges = [(X * A * B * B.T * A.T, B * B.T * A.T), (B * Y * A.T * A * B, A.T * A * B)]
    return {
        "Uniqueness": ((X, other), of_A + again),
        "(A'A)⁺ = A⁺A⁺'": ((G, X * X.T), of_A + of_gram),
        "Greville's law": ((Z, Y * X), of_A + of_B + of_AB + ranges),
        "Cline's law": ((Z, U * V), of_A + of_B + of_AB + of_left + of_right),
    }


def run(only: str) -> None:
    print("| Fact | Time |\n| --- | --- |")
    for name, (goal, given) in questions().items():
        if only in name:
            times = []
            for _ in range(RUNS):
                start = time.process_time()
                verdict = eq.prove(goal, given)
                times.append(time.process_time() - start)
            if verdict.status != "proved":
                raise SystemExit(f"{name}: {verdict}")
            print(f"| {name} | {statistics.median(times):.3f} |")
