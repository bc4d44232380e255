"""Only what the sources print is called an erratum, and a witness says which value is whose."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from exactquiver import claims
from exactquiver.cli.verify import verify

READINGS = ["exp-3-output", "sec-6-first-order-rate", "sec-6-adam-symmetry"]


def run(*arguments):
    result = CliRunner().invoke(verify, list(arguments))
    assert result.exit_code == 0
    return " ".join(result.stdout.split())


def test_our_readings_are_never_put_in_the_authors_mouths(tmp_path):
    assert [claim.id for claim in claims.CLAIMS if claim.kind == "reading"] == READINGS
    text = run(*READINGS, "--report", str(tmp_path / "report.html"))
    assert "3 refuted (3 readings of our own)" in text
    assert "of any weights is at least 37/1000, whereas our reading requires 1/100" in text
    report = (tmp_path / "report.html").read_text(encoding="utf-8").partition('<article id="summary">')[2]
    page = (Path(__file__).parents[2] / "proofs" / "errata.md").read_text(encoding="utf-8")
    page = page.partition("## Our own readings and questions")[2]
    assert re.findall(r"^`exactquiver verify (\S+)`$", page, re.MULTILINE) == READINGS
    for shown in text, report, page:
        assert shown.count("Our reading") >= 3
        assert not re.search("printed|Correct|[Ee]rrat", shown)


def test_the_summary_and_the_json_count_errata_apart():
    ids = "fig-3", "fn-8", "ex-H.2-gap", "sec-6-adam-symmetry"
    assert "3 refuted (2 errata and 1 reading of our own)" in run(*ids)
    records = json.loads(run(*ids, "--json"))
    assert [record["kind"] for record in records] == ["statement", "erratum", "erratum", "reading"]
    assert all({"quantity", "printed", "computed"} <= record["witness"].keys() for record in records[1:])


@pytest.mark.parametrize(
    ("id", "found", "required"),
    [
        ("pnn-determinant", "the determinant of the printed matrix A is -3", "0"),
        ("alg-2", "the shape of the R_2 that the listing returns is [[2, 2]]", "[[1, 1]]"),
        ("rem-D.7", "the entry (1, 2) of this G, which commutes with ReLU, is 1", "0"),
        ("pnn-hesse-form", "the number of linearly independent first derivatives of f is 1", "3"),
        ("sec-5-sigmoid", "the sigmoid h(r), which must vanish there if h(r)/r has a limit, is 1/2", "0"),
    ],
)
def test_a_witness_names_its_quantity_and_both_sides(id, found, required):
    assert f"{found}, whereas the printed statement requires {required}." in run(id)
