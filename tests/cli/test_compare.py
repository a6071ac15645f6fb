import json
import re

import pytest

from support.gate import SECRET, chat, chats, write_table
from support.logs import write_log


@pytest.mark.parametrize(
    ("candidate", "flags", "verdict", "code"),
    [
        ([1] * 130, [], "ship", 0),
        ([1] * 100 + [0] * 30, [], "block", 1),
        ([1] * 130, ["--sequential"], "inconclusive", 3),
    ],
)
def test_json_and_exit_codes(keptword, tmp_path, candidate, flags, verdict, code):
    old = write_table(tmp_path / "old.csv", [1] * 130)
    result = keptword(
        "compare", old, write_table(tmp_path / "new.csv", candidate), "--json", *flags
    )
    decision = json.loads(result.stdout)
    assert (decision["verdict"], result.returncode, result.stderr) == (verdict, code, "")
    assert decision["clusters"] == 130
    assert decision["lower"] < decision["estimate"] < decision["upper"]
    assert decision["baseline"]["pass_hat_k"] == [1]
    assert decision["reasons"]


def test_unreadable_input_is_named_and_never_ships(keptword, tmp_path):
    old = write_log(tmp_path / "old.jsonl", chats(20))
    piped = old.read_text() + "{broken\n"
    result = keptword("compare", old, "-", "--margin", "0.5", input=piped)
    assert result.returncode == 2
    assert "line 21" in result.stderr
    assert "INCONCLUSIVE" in result.stdout


@pytest.mark.parametrize("flags", [[], ["--no-content"]])
def test_only_the_page_holds_what_was_said_and_nothing_holds_a_secret(keptword, tmp_path, flags):
    old = write_log(tmp_path / "old.jsonl", chats(3))
    new = write_log(tmp_path / "new.jsonl", [*chats(2), chat("c2", f"Marmalade is {SECRET}.")])
    page, summary = tmp_path / "gate.html", tmp_path / "gate.md"
    result = keptword("compare", old, new, "--html", page, "--markdown", summary, *flags)
    assert result.returncode == 1
    for text in (result.stdout, summary.read_text(), page.read_text()):
        assert re.search("worse: fails .*listed-secret", text)
        assert "does not deploy anything" in text
        assert SECRET not in text
    assert "Marmalade" not in result.stdout + summary.read_text()
    assert ("Marmalade" in page.read_text()) == (not flags)


def test_an_earlier_decision_is_replaced(keptword, tmp_path):
    old = write_table(tmp_path / "old.csv", [1] * 130)
    page, summary = tmp_path / "new/gate.html", tmp_path / "new/gate.md"
    for flags, code in ((["--sequential"], 3), ([], 0)):
        result = keptword("compare", old, old, "--html", page, "--markdown", summary, *flags)
        assert result.returncode == code
    assert "Ship" in summary.read_text() and "Release gate: ship" in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.csv", "old.csv", "--markdown", "old.csv"], "old.csv: exists and is not an"),
        (["old.csv", "old.csv", "--html", "scores.csv"], "scores.csv: exists and is not an"),
        (["old.csv", "absent.csv"], "absent.csv"),
        (["old.csv", "scores.csv"], "no header row has the column passed"),
        (["old.csv", "old.csv", "--metric", "best"], "metric must be one of"),
    ],
)
def test_wrong_usage(keptword, tmp_path, arguments, message):
    before = write_table(tmp_path / "old.csv", [1]).read_text()
    (tmp_path / "scores.csv").write_text("case_id,score\na,1\n")
    result = keptword("compare", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert (tmp_path / "old.csv").read_text() == before
