import io

import pytest
from rich.console import Console

from exactquiver import claims
from exactquiver.cli.verify_text import Listing
from exactquiver.display.notation import readable


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("(1 - 2*eta*kappa)^k*Q^-1*U", "(1 − 2·η·κ)^k·Q⁻¹·U"),
        ("d_(L - 1) <= 3x4", "d_(L − 1) ≤ 3×4"),
        ("alpha_i -> q_12**10", "α_i → q₁₂¹⁰"),
        ("1e-12*exp1 + w2_0_1", "1e-12·exp₁ + w2_0_1"),
    ],
)
def test_a_formula_for_a_terminal(typed, shown):
    assert readable(typed) == shown


@pytest.mark.parametrize(("terminal", "shown"), [(True, "−2·η·j²"), (False, "-2*eta*j**2")])
def test_only_a_terminal_gets_unicode(terminal, shown):
    claim, console = claims.find("ex-F.4-gap"), Console(file=io.StringIO(), force_terminal=terminal)
    Listing(console, [claim], working=False).add(claim.run())
    assert shown in console.file.getvalue()
