import random
from collections import OrderedDict

import pytest

import exactquiver as eq

torch = pytest.importorskip("torch")
from torch.nn import Linear, Sequential  # noqa: E402

from exactquiver.pytorch import RadialActivation  # noqa: E402

SQUASH = eq.Radial("squash")


def act(shift=None):
    return RadialActivation("squash", shift)


def named(**parts):
    return Sequential(OrderedDict(parts))


@pytest.fixture
def load(tmp_path):
    def load(state, output=None, **options):
        torch.save(state, tmp_path / "a.pt")
        return eq.load(tmp_path / "a.pt", SQUASH, output, **options)

    return load


@pytest.mark.parametrize(("second", "expected"), [(None, {1: 2}), (3, {1: 2, 2: 3})])
def test_a_shift_that_opens_a_block_follows_the_layer_before(load, second, expected):
    model = Sequential(Linear(2, 4), Sequential(act(2), Linear(4, 5)), Sequential(act(second), Linear(5, 1)))
    assert load(model.state_dict()).shifts == load(dict(model.state_dict())).shifts == expected


def test_names_in_a_block_place_nothing(load):
    model = named(stem=Linear(2, 4), blocks=Sequential(named(act=act(2), linear=Linear(4, 1))))
    assert load(model.state_dict()).shifts == {1: 2}
    state = dict(model.state_dict())
    with pytest.raises(eq.Error, match=r"not clear.*stem\.shift"):
        load(state)
    state["stem.shift"] = state.pop("blocks.0.act.shift")
    assert load(state).shifts == {1: 2}


@pytest.mark.parametrize("output", [None, SQUASH])
@pytest.mark.parametrize(
    "model",
    [
        named(fc1=Linear(2, 4), act=act(), fc2=Linear(4, 1), out_act=act(2)),
        Sequential(act(2), Linear(2, 4), act(), Linear(4, 1)),
        Sequential(named(act=act(2), linear=Linear(2, 4)), named(act=act(3), linear=Linear(4, 1))),
    ],
)
def test_a_shift_at_either_end_does_not_move_inside(load, model, output):
    with pytest.raises(eq.Error, match="not clear"):
        load(model.state_dict(), output)


def nested(parts, rng):
    """The parts in Sequentials of random depth, whose children have numbers or names."""
    if len(parts) == 1 and rng.random() < 0.8:
        return parts[0]
    cuts = sorted(rng.sample(range(1, len(parts)), rng.randint(min(1, len(parts) - 1), len(parts) - 1)))
    children = [nested(parts[a:b], rng) for a, b in zip([0, *cuts], [*cuts, len(parts)], strict=True)]
    if rng.random() < 0.7:
        return Sequential(*children)
    labels = rng.sample(["act", "linear", "block", "out", "head", "body", "out_act", "pre"], len(children))
    return named(**dict(zip(labels, children, strict=True)))


def test_nested_modules_load_as_their_function_or_are_refused(load):
    rng, read = random.Random(0), 0
    x = torch.tensor([[3.0, -2.0], [0.5, 1.0]])
    torch.manual_seed(0)
    for _ in range(200):
        depth, output = rng.randint(2, 4), rng.choice([None, SQUASH])
        parts = [p for k in range(depth) for p in (Linear(k + 2, k + 3), act(rng.choice([None, -k - 1, -k - 1])))]
        model = nested(parts if output else parts[:-1], rng)
        order = [name for name, part in model.named_modules() if isinstance(part, Linear)]
        state = model.state_dict()
        try:
            net = load(rng.choice([state, dict(sorted(state.items()))]), output, order=order)
        except eq.Error as error:
            if "not clear which layers" not in str(error):
                raise
            continue
        read += bool(net.shifts)
        torch.testing.assert_close(net.to_torch(torch.float32)(x), model(x), msg=str(list(state)))
    assert read > 60
