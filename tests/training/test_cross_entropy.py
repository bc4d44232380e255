"""Cross entropy on logits, against PyTorch's."""

import numpy as np
import pytest

import exactquiver as eq
from exactquiver.arithmetic.rounded import replay

RANDOM = np.random.default_rng(0)
X, CLASSES, SHARES = RANDOM.integers(-2, 3, (6, 2)), [0, 2, 1, 1, 0, 2], RANDOM.integers(0, 5, (6, 3)) / 4
NET = eq.Network(eq.Representation.random((2, 4, 3)), eq.Pointwise("relu"))


def autograd(net, X, Y, mean=True, h="relu"):
    """PyTorch's loss and its gradient for each layer."""
    torch = pytest.importorskip("torch")
    A, B = layers = [torch.tensor(np.array(layer), requires_grad=True) for layer in net.to("float64").weights.layers]
    logits = getattr(torch.nn.functional, h)(torch.tensor(X).double() @ A[:, 1:].T + A[:, 0]) @ B[:, 1:].T + B[:, 0]
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(Y), reduction="mean" if mean else "sum")
    return loss.item(), [g.numpy() for g in torch.autograd.grad(loss, layers)]


def assert_matches(gradient, expected):
    assert float(gradient.loss) == pytest.approx(expected[0], rel=1e-12)
    for ours, theirs in zip(gradient.weights.to("float64").layers, expected[1], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize("arithmetic", ["exact", "float64", "mp"])
@pytest.mark.parametrize(("Y", "mean"), [(CLASSES, True), (CLASSES, False), (SHARES, True)])
def test_value_and_gradient(arithmetic, Y, mean):
    loss, net = eq.Loss(X, Y, cost="cross_entropy", mean=mean), NET.to(arithmetic)
    assert_matches(loss.gradient(net), expected := autograd(net, X, Y, mean))
    assert float(loss(net)) == pytest.approx(expected[0], rel=1e-12)


@pytest.mark.parametrize("h", ["relu", "gelu", "silu", "softplus", "elu", "leaky_relu"])
def test_many_samples_replay_a_record(h, monkeypatch):
    runs, run = [], replay._Program.run
    monkeypatch.setattr(replay._Program, "run", lambda *given: (run(*given), runs.append(1))[0])
    draw = np.random.default_rng(1)
    inputs, classes = draw.normal(size=(20_001, 2)), draw.integers(0, 3, 20_001)
    net = eq.Network(eq.Representation.initial((2, 5, 3)), eq.Pointwise(h))
    gradient = eq.Loss(inputs, classes, cost="cross_entropy", mean=True).gradient(net)
    assert_matches(gradient, autograd(net, inputs, classes, h=h))
    assert len(runs) > 1


def test_huge_logits():
    net, inputs = NET.to("float64"), np.tile(X, (100, 1)) * 1e6
    gradient = eq.Loss(inputs, CLASSES * 100, cost="cross_entropy", mean=True).gradient(net)
    assert_matches(gradient, autograd(net, inputs, CLASSES * 100))


def test_a_batch_takes_the_mean_of_its_own_samples():
    net = NET.to("float64")
    run = eq.train(net, eq.Loss(X[:2], CLASSES[:2], cost="cross_entropy", mean=True), 0.5, 1, batch_size=1)
    options = [autograd(net, X[k : k + 1], CLASSES[k : k + 1]) for k in range(2)]
    [(_, slopes)] = [option for option in options if option[0] == pytest.approx(run.losses[0])]
    for after, before, slope in zip(run.network.weights.layers, net.weights.layers, slopes, strict=True):
        np.testing.assert_allclose(after, before - 0.5 * slope, atol=1e-13)


def test_every_form_of_the_classes_and_a_saved_loss(tmp_path):
    torch = pytest.importorskip("torch")
    forms = CLASSES, np.array(CLASSES, "uint8"), torch.tensor(CLASSES), np.c_[CLASSES] * 1.0, np.eye(3)[CLASSES]
    losses = [eq.Loss(X, Y, cost="cross_entropy", mean=True) for Y in forms]
    eq.save(losses[0], tmp_path / "loss.json")
    assert len({loss(NET.to("float64")) for loss in (*losses, eq.load(tmp_path / "loss.json"))}) == 1


@pytest.mark.parametrize("label", [3, -1, -100, 0.5, "a"])
def test_a_class_that_is_not_one(label):
    with pytest.raises(eq.Error, match="from 0 to 2, but sample 1"):
        eq.Loss(X[:2], [0, label], cost="cross_entropy")(NET)


def test_outputs_that_do_not_fit():
    with pytest.raises(eq.Error, match="3 outputs, but Y has 2"):
        eq.Loss(X, SHARES[:, :2], cost="cross_entropy")(NET)
    with pytest.raises(eq.Error, match="two or more"):
        eq.Loss(X, [0] * 6, cost="cross_entropy")(eq.Network(eq.Representation.random((2, 1)), {}))
