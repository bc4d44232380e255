"""Slopes where kinks meet and at a radial map's origin, and verdicts on activations that may be undefined."""

import pytest
import sympy as sp

import exactquiver as eq

OUTPUT = eq.Loss([[1]], [[0]], cost=lambda f, y: f[0])
a = sp.Symbol("a", real=True)


def chain(*layers):
    return eq.Representation.from_layers(layers, bias=False)


def slopes(activation, point=0):
    """The slope in each arithmetic, and by autograd, whose value must be the network's too."""
    torch = pytest.importorskip("torch")
    W = chain([[point]], [[1]])
    nets = [eq.Network(V, activation) for V in (W, W.to("float64"), W.to("mp"), chain([[a]], [[1]]))]
    found = [sp.S(OUTPUT.gradient(net).weights.layers[0][0, 0]).subs(a, point) for net in nets]
    x = torch.tensor([[float(point)]], dtype=torch.float64, requires_grad=True)
    value = eq.Network(chain([[1.0]], [[1.0]]), activation).to_torch().double()(x)
    assert value.item() == pytest.approx(float(nets[0]([[1]])[0]))
    return [*map(float, found), torch.autograd.grad(value.sum(), x)[0].item()]


@pytest.mark.parametrize(
    ("h", "point", "slope"),
    [
        ("max(x,0)+log(1+exp(-abs(x)))", 0, 0.5),
        ("sign(x)*log(1+abs(x))", 0, 1),
        ("max(0,x)+min(0,exp(x)-1)", 0, 1),
        ("max(0,x)+min(0,x)/10", 0, 1),
        ("max(x^2,1)+min(x,1)+x*min(x,1)-min(x,1)*(1+x)+min(x^2,1)", 1, 2),
        ("sign(x^3)*abs(x)", 0, 1),
        ("(x-1)*(floor(x)+ceiling(x))", 1, 3),
        ("Piecewise(((exp(x)-1)/x, x>0), ((exp(x)-1)/x, x<0), (1, True))", 0, 0.5),
        ("x*sqrt(abs(x))+x", 0, 1),
        ("sign(x)+x", 0, 1),
        ("max(sin(x)+2*abs(x), x+(exp(x)-1)*sign(exp(x)-1)-1)", 0, 3),
        ("sinc(x-1)", 1, 0),
        ("min(max(x,0),6)", 0, 0),
    ],
)
def test_slopes_where_branches_meet(h, point, slope):
    assert slopes(eq.Pointwise(h), point) == pytest.approx([slope] * 5)


@pytest.mark.parametrize(
    ("h", "slope"),
    [
        ("r*sinc(r)", 1),
        ("coth(r)-1/r", 1 / 3),
        ("Piecewise(((1-cos(r))/r,r>0),(0,True))", 0.5),
        ("min(r,sqrt(r))", 1),
        ("Piecewise((r,1/r>1),(1,True))", 1),
        ("r+r^2*log(r)", 1),
        ("r*tanh(1/r)+exp(-1/r)", 1),
        ("min(sqrt(r),1)", 0),
        ("r+r^pi", 1),
    ],
)
def test_the_radial_jacobian_at_zero(h, slope):
    assert slopes(eq.Radial(h)) == pytest.approx([slope] * 5)


def test_a_limit_that_is_not_found_is_not_zero():
    with pytest.raises(eq.Undecided, match="Jacobian at 0"):
        OUTPUT.gradient(eq.Network(chain([[0]], [[1]]), eq.Radial("r*(2+sin(1/r))")))


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
def test_the_stable_logistic_loss_at_a_zero_logit(arithmetic):
    loss = eq.Loss([[1]], [[1]], cost=lambda f, y: sp.Max(f[0], 0) - f[0] * y[0] + sp.log(1 + sp.exp(-abs(f[0]))))
    net = eq.Network(chain([[0]], [[1]]).to(arithmetic), eq.Pointwise("identity"))
    assert float(loss.gradient(net).weights.layers[0][0, 0]) == -0.5


class Sorted(eq.Activation):
    def formula(self, v):
        return [sp.Max(*v), sp.Min(*v)]


def test_all_coordinates_of_a_formula_take_one_side():
    net = eq.Network(chain([[1], [1]], [[1, 1]]), Sorted())
    assert list(OUTPUT.gradient(net).weights.layers[0]) == [1, 1]
    torch = pytest.importorskip("torch")
    x = torch.ones(1, 2, dtype=torch.float64, requires_grad=True)
    module = eq.Network(chain([[1.0, 0], [0, 1]], [[1, 1]]), Sorted()).to_torch().double()
    assert torch.autograd.grad(module(x).sum(), x)[0].tolist() == [[1, 1]]


@pytest.mark.parametrize("weight", [1, 1.0])
@pytest.mark.parametrize(("h", "outside"), [("sqrt(x)^2", -1), ("x^2/x", 0), ("exp(log(x))", 0)])
def test_a_verdict_says_where_the_networks_are_defined(h, outside, weight):
    partial, total = (eq.Network(chain([[weight]], [[1]]), eq.Pointwise(f)) for f in (h, "x"))
    for verdict in eq.check.same_function(partial, total), eq.check.same_function(total, partial):
        [condition] = verdict.conditions
        [x] = condition.free_symbols
        assert (x.name, condition.subs(x, outside), condition.subs(x, 1)) == ("x_at_1", 0, 1)


def test_a_stabiliser_says_where_the_activation_is_defined():
    net = eq.Network(chain([[1]], [[1]]), eq.Pointwise("sqrt(x)^2"))
    assert eq.check.stabiliser(eq.BasisChange({1: [[-1]]}), net).conditions


def test_a_radius_needs_no_condition_to_be_positive():
    net = eq.Network(chain([[1], [2], [2]], [[1, 1, 1]]), eq.Radial("min(sqrt(r),1)"))
    for same in net, net.to("float64"):
        verdict = eq.check.same_function(same, eq.compress(same))
        assert verdict
        assert not verdict.conditions


def test_a_function_has_one_number_of_arguments():
    f = sp.Function("f")
    with pytest.raises(eq.Error, match="same number"):
        eq.check.equal(f(a), f(a, 0))


def test_a_limit_waits_for_its_parameters():
    net = eq.Network(chain([[0]], [[1]]), eq.Radial("r^a", variable="r"))
    slope = OUTPUT.gradient(net).weights.layers[0][0]
    assert [slope.subs(a, power) for power in (1, 2)] == [1, 0]


def test_a_cost_with_a_case_for_one_point():
    loss = eq.Loss([[1]], [[0]], cost=lambda f, y: sp.Piecewise((0, sp.Eq(f[0], y[0])), (f[0] - y[0], True)))
    assert loss.gradient(eq.Network(chain([[0]], [[1]]), eq.Pointwise("identity"))).weights.layers[0][0] == 1


@pytest.mark.parametrize(
    ("formula", "point", "slope"),
    [
        ("Piecewise(((exp(x) - 1)/x, Ne(x, 0)), (1, True))", 0, "1/2"),
        ("Piecewise((2, Eq(x, 1)), ((x**2 - 1)/(x - 1), True))", 1, "1"),
        ("Piecewise((sin(x)/x + x, Ne(x, 0)), (1, True))", 0, "1"),
        ("x*sqrt(Abs(x)) + x", 0, "1"),
        ("Max(x, x/100)", 0, "1/100"),
        ("Max(x, 0)", 0, "0"),
    ],
)
def test_a_function_put_into_a_gradient_has_the_slope_of_its_network(formula, point, slope):
    h, x = sp.Function("h"), sp.Symbol("x", real=True)
    function = sp.Lambda(x, sp.sympify(formula, {"x": x}))
    net = eq.Network(chain([[a]], [[1]]), eq.Pointwise(h))
    general = OUTPUT.gradient(net).weights
    found = [
        general.subs({h: function, a: point}),
        general.subs({h: function}).subs({a: point}),
        general.subs({a: point}).subs({h: function}),
        OUTPUT.gradient(net.subs({h: function, a: point})).weights,
    ]
    assert [W.layers[0][0, 0] for W in found] == [sp.S(slope)] * 4


@pytest.mark.parametrize("h", ["r^2/(b + r)", "sqrt(r^2 + b^2) - abs(b)", "r^3/(b + r^2)", "b*sqrt(r) + r"])
def test_a_parameter_can_decide_the_slope_at_the_origin(h):
    general = OUTPUT.gradient(eq.Network(chain([[a]], [[1]]), eq.Radial(h, variable="r"))).weights
    assert [general.subs({"a": 0, "b": b}).layers[0][0, 0] for b in (0, 1)] == [1, 0]


def test_a_case_for_a_point_that_is_a_parameter_has_the_slope_of_its_limit():
    h = eq.Pointwise("Piecewise(((exp(x) - exp(b))/(x - b), x != b), (exp(b), True))", variable="x")
    general = OUTPUT.gradient(eq.Network(chain([[a]], [[1]]), h)).weights
    assert general.subs({"a": 0, "b": 0}).layers[0][0, 0] == sp.S.Half
    assert general.subs({"a": 1, "b": 1}).layers[0][0, 0] == sp.E / 2
