import pytest

import exactquiver as eq

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from exactquiver.pytorch import RadialActivation  # noqa: E402
from tests.support.autograd import PROFILES, network  # noqa: E402

every_dtype = pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


class Own(nn.Module):
    def __init__(self, widths=(3, 8, 8, 8, 2), h="squash", t=0, fault=None):
        super().__init__()
        self.layers = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.dropout = nn.Dropout()
        self.h, self.t, self.fault = PROFILES[h], t, fault

    def activate(self, v):
        r = v.norm(dim=-1, keepdim=True)
        return v.relu() if self.fault == "relu" else v * self.h(r - self.t) / r

    def forward(self, x):
        torch.rand(1)
        *hidden, last = self.layers
        for k, layer in enumerate([hidden[k] for k in (0, 2, 1)] if self.fault == "order" else hidden):
            x = self.dropout(self.activate(layer(x))) + (x if self.fault == "residual" and k == 1 else 0)
            x = x.clamp(-50, 50) if self.fault == "clamp" else x
        return self.activate(last(x)) if self.fault == "output" else last(x)


@every_dtype
@pytest.mark.parametrize("h", ["squash", "sigmoid", "step_relu", "identity"])
@pytest.mark.parametrize("widths", [(3, 8, 8, 2), (200, 700, 700, 1), (2, *[6] * 20, 2)])
def test_a_users_module_is_read_and_left_as_it_was(dtype, h, widths):
    model = Own(widths, h).to(dtype)
    model.layers[1].eval()
    modes, state = [part.training for part in model.modules()], torch.get_rng_state()
    net = eq.from_torch(model, eq.Radial(h))
    assert (net.weights[1, 2] == model.layers[1].weight.detach().double().numpy()).all()
    assert modes == [part.training for part in model.modules()]
    assert torch.equal(state, torch.get_rng_state())
    assert all(p.grad is None and p.dtype == dtype for p in model.parameters())


@every_dtype
@pytest.mark.parametrize(
    ("options", "named"),
    [
        *(({"fault": fault}, "squash") for fault in ("relu", "residual", "output", "order")),
        ({"h": "tanh"}, "squash"),
        ({"t": 0.01}, "squash"),
        ({"h": "identity", "fault": "clamp"}, "identity"),
    ],
)
def test_another_function_is_refused(dtype, options, named):
    with pytest.raises(eq.Error, match="different function"):
        eq.from_torch(Own(**options).to(dtype), eq.Radial(named))


def test_an_output_activation_and_fixed_shifts_can_be_named():
    shifts = {1: 0.25, 2: 0.25, 3: 0.25, 4: 0.25}
    model = Own(h="relu", t=0.25, fault="output")
    for source in (model, model.state_dict()):
        assert eq.from_torch(source, eq.Radial("relu"), eq.Radial("relu"), shifts).shifts == shifts


def test_our_activations_need_no_naming():
    model = nn.Sequential(nn.Linear(2, 9), RadialActivation("relu", 0.25), nn.Linear(9, 9, bias=False),
                          RadialActivation("squash"), nn.Linear(9, 2), RadialActivation("sigmoid", -1))  # fmt: skip
    net = eq.from_torch(model)
    assert [a.name for a in net.activations.values()] == ["relu", "squash", "sigmoid"]
    assert net.shifts == {1: 0.25, 3: -1}
    x = torch.randn(20, 2)
    torch.testing.assert_close(eq.compress(net).to_torch(torch.float32)(x), model(x))
    with pytest.raises(eq.Error, match="already stored"):
        eq.from_torch(model, shifts={1: 0})


def test_our_module_is_compared_too():
    module = network("skip", eq.Radial("tanh")).to_torch()
    with pytest.raises(eq.Error, match="different function"):
        eq.from_torch(module, eq.Radial("squash"))
    module.register_forward_hook(lambda module, x, y: 2 * y)
    with pytest.raises(eq.Error, match="different function"):
        eq.from_torch(module)


def test_a_radial_activation_that_is_written_out_needs_no_naming():
    model = Own()
    assert eq.from_torch(model) == eq.from_torch(model, eq.Radial("squash"))


def test_refusals():
    with pytest.raises(eq.Error, match="name the activation"):
        eq.from_torch(Own().state_dict())
    with pytest.raises(eq.Error, match="use load"):
        eq.from_torch("model.pt")
    with pytest.raises(eq.Error, match="accounts for"):
        eq.from_torch(nn.Sequential(nn.Linear(2, 2), nn.LayerNorm(2)), eq.Radial("tanh"))
    failing = nn.Sequential(nn.Flatten(2), nn.Linear(4, 1))
    with pytest.raises(eq.Error, match="can't be compared"):
        eq.from_torch(failing, eq.Radial("tanh"))
    assert failing.training
