import json
import re
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from safetensors.numpy import load_file, save_file

import exactquiver as eq
from exactquiver.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def bare(path, widths):
    rng = np.random.default_rng(0)
    save_file({f"fc{k}.weight": rng.random((n, m), np.float32) for k, (m, n) in enumerate(pairwise(widths))}, path)
    return path


@pytest.mark.parametrize("formats", [(".pt", ".safetensors"), (".safetensors", ".safetensors"), (".pt", ".pt")])
def test_a_pytorch_model_loads_back_into_its_own_class(tmp_path, formats):
    torch = pytest.importorskip("torch")
    import safetensors.torch

    class Sigmoid(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.shift = torch.nn.Parameter(torch.rand(()))

        def forward(self, v):
            r = v.norm(dim=1, keepdim=True)
            return torch.sigmoid(r - self.shift) * v / r

    def build(widths):
        layers = [torch.nn.Linear(m, n, bias=k != 1) for k, (m, n) in enumerate(pairwise(widths))]
        return torch.nn.Sequential(*(module for layer in layers for module in (layer, Sigmoid())))

    with torch.random.fork_rng():
        torch.manual_seed(0)
        model, small, x = build([2, *[32] * 6, 3]), build([2, 3, 3, 4, 5, 6, 7, 3]), torch.randn(50, 2)
    source, target = tmp_path / f"big{formats[0]}", tmp_path / f"small{formats[1]}"
    (torch.save if source.suffix == ".pt" else safetensors.torch.save_file)(model.state_dict(), source)
    options = "--radial", "sigmoid", "--output-radial", "sigmoid"
    assert run("compress", source, target, *options).exit_code == 0
    state = (torch.load if target.suffix == ".pt" else safetensors.torch.load_file)(target)
    assert {tensor.dtype for tensor in state.values()} == {torch.float32}
    small.load_state_dict(state)
    torch.testing.assert_close(small(x), model(x), rtol=0, atol=1e-6)
    assert run("compare", source, target, *options).stdout.startswith("supported")


def test_the_difference_is_that_of_the_file_as_written(tmp_path):
    source = bare(tmp_path / "big.safetensors", (2, 9, 9, 1))
    for name, low, high in ("small.safetensors", 1e-10, 1e-6), ("small.npz", 1e-10, 1e-6), ("small.json", 0, 1e-14):
        printed = run("compress", source, tmp_path / name, "--radial", "squash").stdout
        assert "Weights: 108 -> 10" in printed
        assert low <= float(re.search("inputs: (.*),", printed)[1]) < high
        assert run("compare", source, tmp_path / name, "--radial", "squash").exit_code == 0
    assert run("compare", source, tmp_path / name, "--pointwise", "square").exit_code == 1


def test_a_network_that_cannot_shrink_is_left_as_it_is(tmp_path):
    source, target = bare(tmp_path / "big.safetensors", (9, 4, 2)), tmp_path / "small.safetensors"
    assert "can't shrink" in run("compress", source, target, "--radial", "tanh").stdout
    assert np.array_equal(load_file(target)["fc0.weight"], load_file(source)["fc0.weight"])


@pytest.mark.parametrize("options", [(), ("--radial", "relu")])
def test_an_ordinary_network_is_not_compressed(tmp_path, options):
    result = run("compress", bare(tmp_path / "big.safetensors", (2, 9, 1)), tmp_path / "small.npz", *options)
    assert (result.exit_code, "ordinary ReLU" in result.stderr) == (2, True)
    assert not (tmp_path / "small.npz").exists()


def test_only_the_conditions_of_r_are_listed(tmp_path):
    eq.save(eq.Representation.symbolic((1, 3, 1), bias=False), tmp_path / "w.json")
    assert run("compress", tmp_path / "w.json", tmp_path / "r.json").stdout.count("Assumed non-zero") == 1


def test_an_mp_difference_is_measured_in_mp(tmp_path):
    eq.save(eq.Representation.random((1, 4, 1)).to("mp", digits=400), tmp_path / "w.json")
    assert re.search(
        r"with squash: [\d.]+e-(39|40)\d,", run("compress", tmp_path / "w.json", tmp_path / "r.json").stdout
    )


def test_a_relu_state_dict_comes_back_narrower_and_compare_shows_the_matching(tmp_path):
    torch = pytest.importorskip("torch")

    def model(width):
        return torch.nn.Sequential(torch.nn.Linear(3, width), torch.nn.ReLU(), torch.nn.Linear(width, 2))

    torch.manual_seed(0)
    wide, narrow, source, target = model(6), model(3), tmp_path / "wide.pt", tmp_path / "narrow.pt"
    with torch.no_grad():
        wide[0].weight[1], wide[0].bias[1] = 3 * wide[0].weight[0], 3 * wide[0].bias[0]
        wide[0].weight[2], wide[0].bias[2], wide[2].weight[:, 3] = 0, 1, 0
    torch.save(wide.state_dict(), source)
    assert "repeats: 1 (into 0)" in run("compress", source, target, "--pointwise", "relu").stdout
    narrow.load_state_dict(torch.load(target))
    x = torch.randn(50, 3)
    assert torch.allclose(narrow(x), wide(x), atol=1e-6)
    assert "from A to B: 0 -> 0, 4 -> 1, 5 -> 2" in run("compare", source, target, "--pointwise", "relu").stdout
    printed = json.loads(run("compare", source, target, "--pointwise", "relu", "--json").stdout)
    assert (printed["status"], printed["matching"]["neurons"]["1"]["first"]) == ("supported", [0, 4, 5])
