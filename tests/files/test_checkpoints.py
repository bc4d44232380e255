"""Files that PyTorch wrote, against what PyTorch holds."""

import argparse
import collections
import datetime
import enum
import os
import random
import re
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import exactquiver as eq

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn.utils import parametrizations, parametrize, prune  # noqa: E402, F401

TANH = eq.Pointwise("tanh")
X = np.random.default_rng(0).normal(size=(5, 2))


@pytest.fixture
def model():
    with torch.random.fork_rng([]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch calls TorchScript, its old weight_norm and sparse layouts provisional
        torch.manual_seed(0)
        yield nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 3)).double()


def assert_same(net, model):
    assert net(X) == pytest.approx(model(torch.from_numpy(X)).detach().numpy(), abs=1e-13)


def refusal(path, **options):
    with pytest.raises(eq.Error) as caught:
        eq.load(path, TANH, **options)
    return str(caught.value)


class Settings(dict):
    class Mode(enum.Enum):
        FAST = 1

    class Nested:
        pass


class History(list):
    pass


class Runs:
    """Unpickling this in the usual way makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("protocol", range(6))
def test_any_suffix_protocol_and_company(tmp_path, monkeypatch, model, protocol, zipped):
    optimiser = torch.optim.Adam(model.parameters())
    beside = {
        "loss": np.float64(0.5),
        "curve": np.arange(3),
        "folder": Path("runs"),
        "args": argparse.Namespace(rate=0.1, when=datetime.date(2020, 1, 1)),
        "own": [Settings(a=1), Settings.Mode.FAST, Settings.Nested(), History([1, 2]), {1, 2}, b"\xff", 1j],
        "counts": collections.defaultdict(list, a=[1]),
        "optimiser": optimiser.state_dict(),
        "criterion": {"weight": torch.ones(3)},
        "others": (torch.get_rng_state(), torch.ones(2, dtype=torch.cfloat), torch.float32, torch.device("cpu")),
        "code": Runs(tmp_path / "ran"),
    }
    path = tmp_path / ["m.ckpt", "m.bin", "m.pth.tar", "m", "m.safetensors", "m.json"][protocol]
    options = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": zipped}
    torch.save({"state_dict": model.state_dict(), **beside}, path, **options)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        net = eq.load(path, TANH)
    assert_same(net, model)
    assert not (tmp_path / "ran").exists()


def test_other_wrappers(tmp_path, model):
    state, path = model.state_dict(), tmp_path / "m.pt"
    for checkpoint in (state, 3), {**state, "epoch": 3}, Settings(net=state), dict(model.named_parameters()):
        torch.save(checkpoint, path)
        assert_same(eq.load(path, TANH), model)
    torch.save({**state, "0.weight": Runs(tmp_path / "ran")}, path)
    assert "'0.weight' is a" in refusal(path)
    assert not (tmp_path / "ran").exists()
    torch.save({"model": model}, path)
    assert "whole module" in refusal(path)
    torch.save({"model": model, "weights": state}, path)
    assert_same(eq.load(path, TANH), model)
    torch.save({"model": state, "ema": {"module": {name: 2 * tensor for name, tensor in state.items()}}}, path)
    assert "prefix='model' (--prefix model) or prefix='ema.module'" in refusal(path)
    assert_same(eq.load(path, TANH, prefix="model"), model)
    assert eq.load(path, TANH, prefix="ema").weights == 2 * eq.load(path, TANH, prefix="model").weights


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("zipped", [True, False])
def test_views_keep_their_values(tmp_path, model, dtype, zipped):
    base = torch.randn(6, 8).to(dtype)
    tagged = base.clone()
    tagged.note = "an attribute"
    for view in base.T, base[1::2, 3:7], base[2].expand(3, 8), base._neg_view(), base[:0], nn.Parameter(base), tagged:
        torch.save({"weight": view}, tmp_path / "m.pt", _use_new_zipfile_serialization=zipped)
        assert np.array_equal(eq.load(tmp_path / "m.pt", TANH).weights[0, 1], view.double().numpy(force=True))


def test_a_compressed_archive_and_a_tensor_past_its_storage(tmp_path, model):
    torch.save(model.state_dict(), tmp_path / "m.pt")
    for cut in 0, 8:
        with zipfile.ZipFile(tmp_path / "m.pt") as old, zipfile.ZipFile(tmp_path / "z.pt", "w", 8) as new:
            for name in old.namelist():
                new.writestr(name, old.read(name)[cut * name.endswith("data/0") :])
        if cut:
            assert "past its storage" in refusal(tmp_path / "z.pt")
        else:
            assert_same(eq.load(tmp_path / "z.pt", TANH), model)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_damaged_file_loads_or_gets_a_message(tmp_path, model, zipped):
    path, rng = tmp_path / "m.pt", random.Random(0)
    torch.save({"model": model.state_dict()}, path, _use_new_zipfile_serialization=zipped)
    data, refused = path.read_bytes(), 0
    for k in range(0, 800, 4):
        path.write_bytes(data[:k] + bytes([data[k] ^ 1 << rng.randrange(8)]) + data[k + 1 :])
        try:
            eq.load(path, TANH)
        except eq.Error:
            refused += 1
    assert refused > 50
    path.write_bytes(data[:-9])
    assert "cut short" in refusal(path)


def test_sparse_and_bfloat16_tensors(tmp_path, model):
    dense = torch.randn(4, 6) * (torch.rand(4, 6) < 0.5)
    twice = torch.sparse_coo_tensor([[1, 1], [2, 2]], [1.0, 2.0], (4, 6), check_invariants=True)
    forms = dense.to_sparse(), dense.to_sparse(1), dense.to_sparse_csr(), dense.to_sparse_csc(), twice
    for tensor in *forms, dense.to_sparse_bsr((2, 3)), dense.to_sparse_bsc((2, 3)), dense.bfloat16().to_sparse():
        torch.save({"weight": tensor}, tmp_path / "m.pt")
        for weights in (
            eq.load(tmp_path / "m.pt", TANH).weights,
            eq.from_torch({"weight": tensor}, TANH).weights,
            eq.Representation.from_layers([tensor], bias=False),
        ):
            assert np.array_equal(weights[0, 1], tensor.to_dense().double())
            assert weights.system.resolution == torch.finfo(tensor.dtype).eps
    with pytest.raises(eq.Error, match="meta device"):
        eq.Representation.from_layers([torch.ones(2, 2, device="meta")])


@pytest.mark.parametrize("index", [-1, 2, 10**12])
def test_a_sparse_index_out_of_range(tmp_path, model, index):
    for tensor in (
        torch.sparse_coo_tensor([[0], [index]], [1.0], (2, 2), check_invariants=False),
        torch.sparse_csr_tensor([0, 1, 1], [index], [1.0], (2, 2), check_invariants=False),
        torch.sparse_csc_tensor([0, index, 1], [0], [1.0], (2, 2), check_invariants=False),
    ):
        torch.save({"weight": tensor}, tmp_path / "m.pt")
        assert "indices don't fit" in refusal(tmp_path / "m.pt")
        with pytest.raises(eq.Error, match="indices don't fit"):
            eq.Representation.from_layers([tensor])


def test_the_remedies_for_torchscript_work(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    torch.jit.trace(model, torch.from_numpy(X)).save("m.pt")
    run, save = re.search(r"TorchScript.*run it: (.*)\. Or .*: (.*)\.$", refusal("m.pt")).groups()
    assert_same(eval(run, {"eq": eq, "torch": torch, "activation": TANH}), model)  # noqa: S307
    eval(save)  # noqa: S307
    assert_same(eq.load("weights.pt", TANH), model)


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(prune.l1_unstructured(layer, "weight", 0.5), "bias", 0.5),
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        parametrizations.orthogonal,
    ],
)
def test_the_remedy_for_a_computed_weight_works(tmp_path, model, change):
    change(model[0]), change(model[2]), model.eval()
    torch.save({"model": model.state_dict()}, path := tmp_path / "m.pt")
    exec(refusal(path).partition("again: ")[2])  # noqa: S102
    torch.save(model.state_dict(), path)
    assert_same(eq.load(path, TANH), model)


def test_the_remedy_for_flax_works(tmp_path, model):
    tensors = {}
    for k, layer in enumerate(model[::2]):
        tensors[f"params/Dense_{k}/kernel"] = layer.weight.detach().numpy().T.copy()
        tensors[f"params/Dense_{k}/bias"] = layer.bias.detach().numpy()
    save_file(tensors, path := tmp_path / "m.safetensors")
    save_file(eval(refusal(path).partition("the tensors: ")[2]), path)  # noqa: S307
    assert_same(eq.load(path, TANH), model)


def test_what_is_no_model_is_named(tmp_path):
    for data, message in (b"version https://git-lfs.github.com/spec/v1\n", "LFS"), (b"\x89HDF\r\n", "not JSON"):
        (tmp_path / "m.h5").write_bytes(data)
        assert message in refusal(tmp_path / "m.h5")
