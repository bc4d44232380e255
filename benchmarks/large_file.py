"""`exactquiver compress` on a float32 (64, 8192, 8192, 8192, 10) file: the whole command, in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.comparison import figure, print_row
from exactquiver.files.containers import CONTAINERS
from exactquiver.files.tensors import Header

WIDTHS = (64, 8192, 8192, 8192, 10)


def write_model(path: Path) -> None:
    """Weights drawn as torch.nn.Linear draws them, and no metadata."""
    rng, arrays = np.random.default_rng(0), {}
    for k, (m, n) in enumerate(pairwise(WIDTHS)):
        for name, shape in ("weight", (n, m)), ("bias", (n,)):
            arrays[f"{2 * k}.{name}"] = (2 * rng.random(shape, np.float32) - 1) / m**0.5
    CONTAINERS[path.suffix].write(arrays, Header(), path)


def run(only: str) -> None:
    headings = ["File", "Size", "Time", "Peak memory", "Target", "The command's measurement"]
    print_row(*headings)
    print_row(*["---"] * len(headings))
    for suffix in [".safetensors", ".npz", *[".pt"] * bool(find_spec("torch"))]:
        if only not in suffix:
            continue
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, f"model{suffix}"), Path(folder, "small.safetensors")
            # A child's peak memory starts from its parent's, so the parent never holds the model.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(write_model, source).result()
            command = [sys.executable, "-m", "exactquiver", "compress", source, target, "--radial", "squash"]
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                lines = [line for line in child.stdout.read().splitlines() if "difference" in line]
                _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                raise SystemExit(f"{suffix}: exactquiver failed.")
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            size = f"{figure(source.stat().st_size / 1e6)} MB"
            print_row(suffix, size, f"{figure(seconds)} s", f"{figure(peak / 1e9)} GB", "15 s, 2 GB", lines[0])
