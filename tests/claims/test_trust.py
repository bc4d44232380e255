"""What a verdict takes on trust is part of it, and `checked_by` holds only what ran."""

import json

import pytest
from click.testing import CliRunner

import exactquiver as eq
from exactquiver import claims
from exactquiver.cli.verify import verify
from exactquiver.display import html_page

TRUSTING = eq.Verdict("proved", "instance", trusts=("Zorn <b>",))


@pytest.mark.parametrize("printer", [str, eq.Verdict._repr_html_, eq.Verdict._latex])
def test_every_printer_shows_the_trusts(printer):
    assert "Zorn" in printer(eq.Verdict.all([eq.Verdict("proved", "instance"), TRUSTING]))
    assert "<b>" not in TRUSTING._repr_html_().partition("Zorn")[2]


def test_a_part_lends_its_trusts_and_a_cross_check_does_not():
    @claims.claim("id", "statement", trusts=("That $x = x$.",))
    def trusting(work):
        work.check("part", TRUSTING)
        work.cross_check("tools", eq.Verdict("proved", "instance", trusts=("Another",)))

    assert trusting.run().verdict.trusts == ("Zorn <b>", "That x = x.")


def test_json_says_what_ran_and_what_is_trusted():
    figure, lemma = json.loads(CliRunner().invoke(verify, ["fig-3", "prop-I.7", "--json"]).stdout)
    assert (figure["checked_by"], figure["trusts"]) == (["computation"], [])
    assert lemma["checked_by"] == ["computation", "kernel"]
    assert any("nduction" in trust for trust in lemma["trusts"])


def test_coq_replaces_the_trusted_inductions():
    result = claims.find("prop-I.7").run().with_coq("same_function", ["classic"])
    assert result.checked_by == ("computation", "kernel", "coq")
    trusted = " ".join(result.verdict.trusts)
    assert ("nduction" in trusted, "same_function" in trusted, "classic" in trusted) == (False, True, True)
    assert "Coq (same_function)" in html_page(claims.report([result]), "")


def test_a_certificate_that_was_only_written_is_not_a_check_by_the_kernel():
    assert claims.find("pnn-2-2-2-1").run().checked_by == ("computation",)


def test_an_erratum_and_its_correction_each_have_their_own_trusts():
    sigmoid, action = json.loads(CliRunner().invoke(verify, ["sec-5-sigmoid", "ex-F.4-action", "--json"]).stdout)
    [continuity] = sigmoid["trusts"]
    assert continuity not in sigmoid["corrected"]["trusts"]
    assert set(eq.theorem("thm-4.7").verdict().trusts) <= set(sigmoid["corrected"]["trusts"])
    assert (action["trusts"], len(action["corrected"]["trusts"])) == ([], 1)
    assert action["checked_by"] == action["corrected"]["checked_by"] == ["computation"]


def test_no_trust_only_points_to_another_claim():
    assert not [
        trust for c in claims.CLAIMS for trust in c.trusts if any(d.id in trust for d in claims.CLAIMS if "-" in d.id)
    ]
