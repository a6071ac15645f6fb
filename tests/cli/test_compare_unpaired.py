import json

import pytest

from support.logs import write_log
from support.pages import watched_page
from support.traffic import bad_release

BY_RELEASE = ["--by", "release", "--baseline", "v1", "--candidate", "v2"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("traffic") / "week.jsonl", list(bad_release(120)))


def test_two_inputs_and_one_give_the_same_decision(keptword, log, tmp_path):
    arms = [
        write_log(tmp_path / f"{name}.jsonl", [c for c in bad_release(120) if c["release"] == name])
        for name in ("v1", "v2")
    ]
    assert "use compare --unpaired" in keptword("compare", *arms).stderr
    results = [
        keptword("compare", *arms, "--unpaired", "--json"),
        keptword("compare", log, *BY_RELEASE, "--json"),
    ]
    two, one = (json.loads(result.stdout) for result in results)
    assert [result.returncode for result in results] == [1, 1]
    assert (two["verdict"], two["upper"]) == (one["verdict"], one["upper"])
    assert one["traffic"] == {"blocks": 30, "side_by_side": True, "customers_in_both": 0}


def test_the_page_shows_the_candidates_failures(keptword, browser, log, tmp_path):
    outputs = ["--html", tmp_path / "gate.html", "--markdown", tmp_path / "gate.md"]
    assert "60 customers in 30 blocks" in keptword("compare", log, *BY_RELEASE, *outputs).stdout
    assert "Block" in (tmp_path / "gate.md").read_text("utf-8")
    with watched_page(browser, (tmp_path / "gate.html").as_uri()) as page:
        assert "showing 4 of 20" in page.locator("#exhibits summary").first.inner_text()
        assert page.locator("#flips").count() == 0


def test_a_table_is_parted_by_a_column(keptword, tmp_path):
    rows = "".join(f"c{n},true,v{1 + n % 2},{1_741_000_000 + n}\n" for n in range(400))
    (tmp_path / "live.csv").write_text(f"case_id,passed,release,timestamp\n{rows}")
    assert keptword("compare", tmp_path / "live.csv", *BY_RELEASE).returncode == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (BY_RELEASE[:4], "go together"),
        ([*BY_RELEASE[:5], "v1"], "are both 'v1'"),
        ([*BY_RELEASE[:5], "v3"], "Its values are v1, v2."),
        (["--by", "version", *BY_RELEASE[2:]], "The fields are release."),
        ([*BY_RELEASE, "--small-suite"], "live traffic does not"),
    ],
)
def test_wrong_usage_says_how_to_mend_it(keptword, log, flags, message):
    result = keptword("compare", log, *flags)
    assert result.returncode == 2
    assert message in result.stderr
