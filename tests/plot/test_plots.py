import io
import sys
from xml.sax.saxutils import escape

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import exactquiver as eq
from exactquiver.plot import canvas

SQUASH = eq.Radial("squash")
NET = eq.examples.figure_3().network


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def gaps(line):
    x, y = line.get_data()
    return x[np.isnan(y)]


def test_a_shifted_activation_is_its_formula(ax):
    assert eq.plot.activation(eq.Radial("sigmoid"), ax, shift="1/2") is ax
    r, height = ax.lines[0].get_data()
    assert r[0] == 0
    assert height == pytest.approx(1 / (1 + np.exp(0.5 - r)))


@pytest.mark.parametrize(
    ("activation", "shift", "places"),
    [
        (eq.Radial("step_relu"), None, [1]),
        (eq.Radial("step_relu"), "1/7", [8 / 7]),
        (eq.Radial("relu"), 1, []),
        (eq.Pointwise("tanh(1000*x)"), None, []),
        (eq.Pointwise("floor(x/2)"), None, [-2, 0, 2]),
    ],
)
def test_there_is_a_gap_at_each_jump_and_nowhere_else(ax, activation, shift, places):
    assert gaps(eq.plot.activation(activation, ax, shift).lines[0]) == pytest.approx(places, abs=1e-8)


@pytest.mark.parametrize(("h", "pole"), [("1/x", 0), ("1/(x - 1/7)", 1 / 7)])
def test_a_pole_is_a_gap_that_leaves_the_scale_alone(ax, h, pole):
    line = eq.plot.activation(eq.Pointwise(h), ax).lines[0]
    assert len(gaps(line))
    assert gaps(line) == pytest.approx(pole, abs=1e-8)
    assert np.nanmax(abs(line.get_ydata())) < 1000


def test_the_map_of_the_plane(ax):
    eq.plot.activation_map(SQUASH, ax)
    for grid, image in zip(drawn(ax, "grid"), drawn(ax, "image"), strict=True):
        v = np.linspace(*grid.get_xydata(), len(image.get_xydata()))
        r = np.linalg.norm(v, axis=1, keepdims=True)
        assert image.get_xydata() == pytest.approx(v * r / (1 + r**2))
    assert len(drawn(ax, "image")) == 34


def test_no_line_crosses_a_jump_of_the_plane(ax):
    for line in drawn(eq.plot.activation_map(eq.Radial("step_relu"), ax), "image"):
        assert np.nanmax(abs(np.diff(line.get_xydata(), axis=0))) < 0.01


def test_each_weight_but_zero_is_a_line_in_the_colour_of_its_sign(ax):
    eq.plot.network(eq.Representation.from_layers([[[2], [0], [-1]], [["a", 0, 0]]], bias=False), ax)
    first, second = drawn(ax, "weights")
    assert [line.tolist() for line in first.get_segments()] == [[[0, 0], [1, 1]], [[0, 0], [1, -1]]]
    colours = [to_hex(colour).upper() for lines in (first, second) for colour in lines.get_colors()]
    assert colours == [canvas.BLUE, canvas.ORANGE, canvas.SLATE]


@pytest.mark.parametrize(
    ("W", "counts"),
    [
        (eq.examples.skip().weights, [1, 4, 6, 2]),
        (eq.Representation.initial((2, 1000, 1)), [2, 16, 1]),
        (eq.Representation.zeros((1, 0, 1)), [1, 0, 1]),
    ],
)
def test_neurons(ax, W, counts):
    assert [len(dots.get_offsets()) for dots in drawn(eq.plot.network(W, ax), "neurons")] == counts


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
def test_a_function_in_each_arithmetic(ax, name):
    net = eq.Network(eq.Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False), SQUASH).to(name)
    x, y = eq.plot.function(net, ax=ax, interval=(-1, "3/2")).lines[0].get_data()
    assert (x[0], x[-1]) == (-1, 1.5)
    assert y == pytest.approx(55 * x * abs(x) / (1 + 25 * x**2))


def test_compression_of_a_network_with_two_inputs():
    net = eq.Network(eq.Representation.random((2, 6, 1)), SQUASH)
    before, after, both = eq.plot.compression(net, Figure().subplots(1, 3))
    assert [len(drawn(ax, "neurons")[1].get_offsets()) for ax in (before, after)] == [6, 3]
    for line in both.lines:
        s, y = line.get_data()
        assert y == pytest.approx(net.to("float64")(np.column_stack([s, s]))[:, 0])
    assert len(both.lines) == 2


def test_the_descents_of_example_h2(ax):
    example = eq.examples.h2()
    net = example.network.subs({"a": 1, "b": 0, "c": 1, "d": 1})
    losses = {line.get_label(): line.get_ydata() for line in eq.plot.descents(net, example.loss, "1/10", 1, ax).lines}
    assert losses["projected"] == pytest.approx([1, 0.81])
    assert losses["reduced"] == pytest.approx([1, 0.81])
    assert losses["plain"] == pytest.approx([1, 0.71])


@pytest.mark.parametrize("name", ["<b>&_$[red]", r"_$\oops{$", r"a\$b$"])
def test_names_stay_text(name):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    eq.plot.network(eq.Representation.random((1, 1), quiver=eq.Quiver([(name, "y")])), left)
    eq.plot.function(NET, ax=right, labels=[name])
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.StringIO(), format="svg")
    assert svg.getvalue().count(escape(name)) == 2


def test_a_new_figure_leaves_the_settings_alone():
    plt.get_backend()  # chosen on first use, and kept among the settings
    before = dict(mpl.rcParams)
    for figure in eq.plot.compression(NET)[0].figure, eq.plot.activation(SQUASH).figure:
        figure.savefig(io.BytesIO())
        plt.close(figure)
    assert dict(mpl.rcParams) == before


def test_without_matplotlib_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(eq.Error, match=r"exactquiver\[plot\]"):
        eq.plot.network(NET)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: eq.plot.function(eq.examples.f4().network), "a has no value"),
        (lambda: eq.plot.function(eq.Network(eq.Representation.random((2, 2, 1)), SQUASH)), "one input"),
        (lambda: eq.plot.function(NET, interval=(1, 0)), "smaller first"),
        (lambda: eq.plot.function(NET, labels=["a", "b"]), "each network"),
        (lambda: eq.plot.activation("squash"), "Radial"),
        (lambda: eq.plot.activation(eq.Pointwise("relu"), shift=1), "only a radial"),
        (lambda: eq.plot.network(NET, ax=3), "Axes"),
        (lambda: eq.plot.compression(NET, axes=Figure().subplots()), "so 3 here"),
        (lambda: eq.plot.compression(NET, axes=[1, [2, 3], 4]), "each of the axes"),
        (lambda: eq.plot.function(NET, interval=(-1e308, 1e308)), "too large to draw"),
        (
            lambda: eq.plot.descents(eq.Network(NET.weights, eq.Pointwise("relu")), eq.Loss([[1]], [[1]]), 1, 1),
            "radial",
        ),
    ],
)
def test_bad_input(use, message):
    with pytest.raises(eq.Error, match=message):
        use()


def test_a_deep_network_is_cut_short_and_says_so(ax):
    net = eq.Network(eq.Representation.from_layers([[[0.5, 1.0]]] * 1000), SQUASH)
    assert eq.plot.network(net, ax).get_title() == "2,000 parameters\nthe first 40 of 1,001 vertices"
    assert len(drawn(ax, "neurons")) == 40
    assert eq.plot.function(net, ax=ax).lines[0].get_label() == "widths (1, 1, 1, 1, …, 1, 1, 1)"
