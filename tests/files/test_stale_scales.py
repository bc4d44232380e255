"""Scales that were made for huge weights would put 0.5 on the jump at 1, if they outlived those weights."""

import json

import numpy as np
import pytest

import exactquiver as eq

torch = pytest.importorskip("torch")
STEP = eq.Radial("step_relu")
X = [[0.5, 0.0]]


def weights(*layers):
    return eq.Representation.from_layers(layers, bias=False)


def compressed(size=1e8):
    return eq.compress(eq.Network(weights(size * np.array([[3, 1], [4, 2], [1, 1]]), np.ones((1, 3))), STEP))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
@pytest.mark.parametrize("assign", [False, True])
def test_a_module_forgets_the_scales_of_replaced_weights(dtype, assign):
    module = compressed(1e16).to_torch(torch.float32)
    assert (0, 1) in module.network().weights.scales
    module.load_state_dict({"0.weight": torch.eye(2), "2.weight": torch.ones(1, 2)}, assign=assign)
    assert module.network().weights.scales is None
    assert module.to(dtype)(torch.tensor(X, dtype=dtype)).item() == 0


def test_a_module_keeps_the_scales_of_the_matrices_that_were_not_edited():
    module = compressed().to_torch(torch.float32)
    module.get_parameter("0.weight").data.copy_(torch.eye(2))
    assert module(torch.tensor(X)).item() == 0
    assert list(module.network().weights.scales) == [(1, 2)]


def test_an_edited_file_of_tensors_loses_its_scales(tmp_path):
    source, path = tmp_path / "source.pt", tmp_path / "small.pt"
    torch.save({"0.weight": torch.ones(3, 2), "2.weight": torch.ones(1, 3)}, source)
    eq.save(compressed(), path, like=source)
    state = torch.load(path)
    torch.save(state, path)
    assert (0, 1) in eq.load(path).weights.scales
    state["0.weight"] = torch.eye(2)
    torch.save(state, path)
    assert eq.load(path)(X)[0, 0] == 0


@pytest.mark.parametrize("arithmetic", ["float64", "mp"])
def test_an_edited_json_file_loses_its_scales_unless_it_has_no_digests(tmp_path, arithmetic):
    path = tmp_path / "a.json"
    W = weights(np.eye(2) / 3, np.ones((1, 2))).to(arithmetic).with_scales({(0, 1): [1e90, 1e90]})
    eq.save(W, path)
    assert eq.load(path).scales == W.scales
    data = json.loads(path.read_text())
    data["layers"][0][0][0] = 1
    path.write_text(json.dumps(data))
    assert eq.load(path).scales is None
    del data["digests"]
    path.write_text(json.dumps(data | {"version": 1}))
    assert eq.load(path).scales == W.scales


def test_arithmetic_on_weights_keeps_scales_only_where_nothing_changes():
    V = weights(np.eye(2), np.ones((1, 2)))
    W = (V * 1e16).with_scales({(0, 1): [1e17, 1e17]})
    assert (W + V * 0).scales == W.scales
    assert (W - W).scales is None
    for small in W - W + V, W * 1e-16, W / 1e16:
        assert eq.Network(small, STEP)(X)[0, 0] == 0


@pytest.mark.parametrize("options", [{}, {"momentum": 0.5}, {"optimizer": "adam"}])
def test_training_drops_the_scales_of_the_weights_that_it_moves(options):
    W = weights(np.eye(2), np.ones((1, 2))).with_scales({(0, 1): [4.0, 4.0]})
    run = eq.train(eq.Network(W, STEP), eq.Loss([[2.0, 1.0]], [[0.0]]), steps=3, rate=0.01, **options)
    assert run.network.weights.scales is None


def test_scales_survive_the_rounding_of_an_onnx_file(tmp_path):
    pytest.importorskip("onnx")
    net = eq.compress(eq.Network(weights(np.float32([[3, 1], [4, 2], [1, 1]]), np.ones((1, 3), np.float32)), STEP))
    eq.save(net, tmp_path / "a.onnx")
    loaded = eq.load(tmp_path / "a.onnx").weights
    assert not np.array_equal(loaded[0, 1], net.weights[0, 1])
    assert max(loaded.scales[0, 1]) > 1e6
