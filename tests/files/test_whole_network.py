"""A checkpoint's layers are all read, in their module's order, or the checkpoint is refused."""

import argparse
from collections import OrderedDict, deque, namedtuple

import numpy as np
import pytest

import exactquiver as eq

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from tests.files.test_one_reading import (  # noqa: E402
    SQUASH,
    SUFFIXES,
    Named,
    assert_same,
    chain,
    offers,
    read,
    run,
    seeded,  # noqa: F401
    write,
)

Pair = namedtuple("Pair", "w b")


@pytest.mark.parametrize("kind", [OrderedDict, dict])
@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("names", ["fc1 fc15 fc2", "1 15 2", "fc1 fc11 fc12 fc2", "fc0 fc05 fc1", "fc1 fc2 fc15"])
def test_numbers_that_may_be_decimals(tmp_path, names, suffix, kind):
    names = names.split()
    module = Named(names, [3] + [8] * len(names))
    path = write(kind(module.state_dict()), tmp_path / f"m{suffix}")
    assert offers(path, "order")
    assert_same(eq.load(path, SQUASH, order=names), module)
    assert_same(eq.from_torch(module, SQUASH), module)


@pytest.mark.parametrize(
    ("names", "kind", "suffix"),
    [("fc10 fc9", OrderedDict, ".pt"), ("fc2 fc1", dict, ".pt"), ("fc2 fc1", dict, ".npz")],
)
def test_a_stored_order_against_the_numbers(tmp_path, names, kind, suffix):
    path = write(kind(Named(names.split(), [3] * 3).state_dict()), tmp_path / f"m{suffix}")
    assert offers(path, "order")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ordinary_numbers_keep_loading(tmp_path, suffix):
    dropout = Named(["0", "3", "6", "8", "10"], [3] * 6)
    for module in chain(*[3] * 13), Named([f"fc{k}" for k in range(1, 13)], [3] * 13), dropout:
        for state in module.state_dict(), dict(sorted(module.state_dict().items())):
            assert_same(eq.load(write(state, tmp_path / f"m{suffix}"), SQUASH), module)


def test_a_head_beside_the_state_dict_is_never_dropped(tmp_path):
    body, head, path = chain(2, 5, 4), nn.Linear(4, 1), tmp_path / "m.pt"
    state, W, b = body.state_dict(), head.weight.detach(), head.bias.detach()
    heads = [head, nn.Sequential(head), [W, b], Pair(W, b), {"W": W}, W.numpy(), W[0], argparse.Namespace(w=W)]
    checkpoints = [{"body": state, "head_weight": W, "head_bias": b}, {"body": state, "out_bias": b}, (state, W)]
    heads += [{"weight": W.tolist()}, deque([W]), nn.PReLU()]
    checkpoints += [{"body": state, "head": one} for one in heads]
    checkpoints += [{**state, "head": head}, {"body": state, "tied": state["2.weight"]}, {"a": {**state, "h": [W]}}]
    for checkpoint in checkpoints:
        torch.save(checkpoint, path)
        [(prefix, typed)] = offers(path, "prefix")
        assert_same(eq.load(path, SQUASH, prefix=prefix), body)
    assert run("compare", path, path, "--radial", "squash").exit_code == 2
    assert run("compare", path, path, "--radial", "squash", *typed).exit_code == 0
    for inside in {"body": state, "head": head}, {**state, "head": head.state_dict()}:
        torch.save({"model": inside}, path)
        for source in lambda: eq.load(path, SQUASH, prefix="model"), lambda: eq.from_torch(inside, SQUASH):  # noqa: B023
            with pytest.raises(eq.Error, match="head"):
                source()


def test_records_of_training_are_passed_over(tmp_path):
    module = chain(2, 5, 4)
    optimiser = torch.optim.Adam(module.parameters())
    module(torch.ones(1, 2).double()).sum().backward()
    optimiser.step()
    beside = {"a": optimiser.state_dict(), "b": optimiser, "c": torch.optim.lr_scheduler.StepLR(optimiser, 1)}
    beside |= {"d": torch.get_rng_state(), "e": torch.ones(50), "f": torch.tensor(0.5), "g": [torch.ones(1)] * 3}
    beside |= {"train_losses": torch.ones(4), "history": np.ones((9, 2)), "loss_fn": nn.NLLLoss(torch.ones(4))}
    torch.save({"model": (state := module.state_dict()), "best": state, **beside}, tmp_path / "m.pt")
    assert_same(eq.load(tmp_path / "m.pt", SQUASH), module)


def test_a_list_joins_state_dicts(tmp_path):
    module, path, small = Named(["a", "b", "c"], (2, 8, 7, 1)), tmp_path / "m.pt", tmp_path / "small.pt"
    body = nn.Sequential(module.a, nn.Identity(), module.b)
    torch.save({"head": module.c.state_dict(), "body": body.state_dict(), "ema": body.state_dict()}, path)
    assert_same(eq.load(path, SQUASH, prefix=["body", "head"]), module)
    assert_same(eq.load(path, SQUASH, prefix=["body.0", "body.2", "head"], order=["body.0", "body.2", "head"]), module)
    assert run("compress", path, small, "--radial", "squash", "--prefix", "body,head").exit_code == 0
    assert read(small)["body.2.weight"].shape == (4, 3)
    assert_same(eq.load(small), module)
    assert run("compare", path, small, "--radial", "squash", "--prefix", "body,head").exit_code == 0
    with pytest.raises(eq.Error, match="Choose one"):
        eq.load(path, SQUASH, prefix=["0", "head"])


@pytest.mark.parametrize("protocol", range(6))
def test_numpy_arrays_in_a_checkpoint(tmp_path, protocol):
    base, path = np.random.default_rng(0).normal(size=(4, 6)), tmp_path / "m.pt"
    for array in base, base.T, base[::2, 1:], base.astype(">f4"), base.astype("f2"), base[:0]:
        torch.save({"model": {"fc.weight": array, "losses": base[0]}}, path, pickle_protocol=protocol)
        assert np.array_equal(eq.load(path, SQUASH).weights[0, 1], array)
    torch.save({"fc.weight": base.astype(object)}, path, pickle_protocol=protocol)
    with pytest.raises(eq.Error, match="is object"):
        eq.load(path, SQUASH)


@pytest.mark.parametrize("number", [2.0, 2, [2.0, 3.0], np.float64(2)])
def test_a_plain_number_among_the_tensors_is_not_dropped(number, tmp_path):
    state = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)).state_dict()
    path = tmp_path / "model.pt"
    torch.save({**state, "scale": number}, path)
    with pytest.raises(eq.Error, match="'scale'"):
        eq.load(path, SQUASH)
    with pytest.raises(eq.Error, match="'scale'"):
        eq.from_torch({**state, "scale": number}, SQUASH)
    whole = eq.from_torch(state, SQUASH)
    assert eq.load(path, SQUASH, prefix=["0", "2"]) == whole
    assert eq.from_torch({**state, "global_step": 3, "val_loss": 0.5}, SQUASH) == whole
