"""Files past the limits, and writes that fail."""

import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import exactquiver as eq
from exactquiver.files import json_values

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs resource limits and signals")
EMPTY = '"edges": [{"from": 0, "to": 1, "matrix": []}, {"from": 1, "to": 2, "matrix": [[]]}]'


def network(width):
    return eq.Network(eq.Representation.random((2, width, 1)).to("float64"), eq.Radial("tanh"))


@pytest.mark.parametrize(
    ("keys", "entry", "limit"),
    [
        ("", "1e9999", "GROWTH_BITS"),
        ("", '"9^9999*x"', "GROWTH_BITS"),
        ('"digits": 5000,', "0.1", "GROWTH_BITS"),
        ("", "0," * 20 + "0", "FILE_ENTRIES"),
        ("", '"' + "x+" * 60 + 'x"', "TOKENS"),
    ],
)
def test_entries_that_are_too_much_together(tmp_path, monkeypatch, keys, entry, limit):
    path = tmp_path / "net.json"
    path.write_text(f'{{{keys} "layers": [[[{",".join([entry] * 10)}]]]}}')
    eq.load(path)
    monkeypatch.setattr(eq.limits, limit, 100_000 if limit == "GROWTH_BITS" else 100)
    with pytest.raises(eq.LimitError, match=limit):
        eq.load(path)


def test_numbers_written_in_full_are_no_growth(tmp_path, monkeypatch):
    monkeypatch.setattr(eq.limits, "GROWTH_BITS", 0)
    weights = eq.Representation.from_layers([[[3**9999, "7" * 5000 + "*x"]]])
    eq.save(weights, tmp_path / "net.json")
    assert eq.load(tmp_path / "net.json") == weights


def test_a_huge_width_beside_an_empty_matrix(tmp_path):
    (tmp_path / "net.json").write_text(f'{{{EMPTY}, "widths": {{"0": {10**30}, "1": 0}}}}')
    with pytest.raises(eq.LimitError, match="FILE_ENTRIES"):
        eq.load(tmp_path / "net.json")


@pytest.mark.parametrize("suffix", [".npz", ".pt"])
@pytest.mark.parametrize(("method", "message"), [(zipfile.ZIP_DEFLATED, "UNPACKING"), (zipfile.ZIP_BZIP2, "neither")])
def test_a_small_archive_of_a_large_array(tmp_path, monkeypatch, suffix, method, message):
    monkeypatch.setattr(eq.limits, "FILE_UNPACKING", 10_000)
    path = tmp_path / f"net{suffix}"
    member = "fc.weight.npy" if suffix == ".npz" else "net/data.pkl"
    with zipfile.ZipFile(path, "w", method) as archive, archive.open(member, "w") as file:
        np.save(file, np.zeros((100, 100)))
    with pytest.raises(eq.Error, match=message):
        eq.load(path, eq.Radial("tanh"))


def test_too_little_memory_is_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "read", lambda path: bytes(2**62))
    with pytest.raises(eq.LimitError, match="more memory"):
        eq.load(tmp_path / "net.json")


@POSIX
@pytest.mark.parametrize("suffix", [".json", ".safetensors", ".npz", ".pt"])
@pytest.mark.parametrize("room", [0, 300, 9_000])
def test_a_full_disk_loses_nothing(tmp_path, suffix, room):
    import resource

    path, like, large = tmp_path / f"net{suffix}", None, network(1000)
    if suffix == ".pt":
        pytest.importorskip("torch")
        eq.save(large, like := tmp_path / "like.npz")
    path.write_bytes(b"old")
    before, allowed = set(tmp_path.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, allowed[1]))
    try:
        with pytest.raises(eq.Error, match="too large"):
            eq.save(large, path, like)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, allowed)
    assert (path.read_bytes(), set(tmp_path.iterdir())) == (b"old", before)


@POSIX
def test_a_kill_in_the_middle_of_a_write_loses_nothing(tmp_path):
    paths = [tmp_path / f"net{suffix}" for suffix in (".json", ".safetensors", ".npz")]
    for path in paths:
        eq.save(network(2), path)
    program = """if True:
        import os, resource, signal, sys, exactquiver as eq
        large, save = eq.Representation.random((2, 200, 1)).to("float64"), eq.save
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        for path in sys.argv[1:]:
            if not os.fork():
                save(large, path)
                os._exit(0)
            print(os.WTERMSIG(os.wait()[1]), flush=True)
    """
    ended = subprocess.check_output([sys.executable, "-c", program, *paths], cwd=Path(__file__).parents[2], text=True)
    assert ended.split() == [str(signal.SIGXFSZ.value)] * 3
    assert all(eq.load(path) == network(2) for path in paths)
