import json

import pytest

from support.gate import SECRET
from support.logs import write_log
from support.runs import append, greeting, open_writer
from support.traffic import bad_release


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    lines = bad_release(sensitive_values=[SECRET], metadata={"note": SECRET, "owner": "Mara"})
    return write_log(tmp_path_factory.mktemp("traffic") / "week.jsonl", list(lines))


def test_an_alert_says_what_where_and_since_when(keptword, log, tmp_path):
    page = tmp_path / "trend.html"
    result = keptword("trend", "-", "--json", "--html", page, input=log.read_text())
    [alert] = json.loads(result.stdout)["alerts"]
    assert (result.returncode, result.stderr) == (1, "")
    assert (alert["cause"], alert["where"]) == ("claim-after-failed-call", {"release": "v2"})
    assert alert["since"].startswith("2025-03-06T00:")
    assert "declined" in page.read_text("utf-8")
    assert SECRET not in page.read_text("utf-8") + result.stdout


def test_no_content_quotes_nothing(keptword, log, tmp_path):
    page = tmp_path / "trend.html"
    result = keptword("trend", log, "--no-content", "--html", page)
    assert "Worse for release v2, since 2025-03-06" in result.stdout
    for words in ("refunded", "declined", "Mara"):
        assert words not in result.stdout + page.read_text("utf-8")


def test_a_folder_of_runs_and_logs_counts_each_conversation_once(keptword, log, tmp_path):
    keptword("verify", log, "--out", tmp_path / "runs/monday")
    with open_writer(tmp_path / "runs/growing") as writer:
        append(writer, [greeting(1)])
    alone = keptword("trend", tmp_path / "runs", "--json", "--html", tmp_path / "trend.html")
    assert (alone.returncode, json.loads(alone.stdout)["conversations"]) == (1, 361)
    both = json.loads(keptword("trend", tmp_path / "runs", log, "--json").stdout)
    assert both["conversations"] == 361
    assert both["notes"][-1] == "Repeats of a conversation (360) are left out."
    assert "is not finished" in keptword("trend", tmp_path / "runs/growing").stderr


def test_exit_codes_without_an_alert(keptword, tmp_path):
    steady = write_log(tmp_path / "steady.jsonl", list(bad_release())[:20])
    assert keptword("trend", steady).returncode == 0
    broken = keptword("trend", "-", input=steady.read_text() + "{broken\n")
    assert broken.returncode == 2
    assert "line 21" in broken.stderr
    assert "20 conversations" in broken.stdout
    missing = keptword("trend", tmp_path / "absent.jsonl")
    assert (missing.returncode, missing.stdout) == (2, "")


def test_the_page_never_replaces_a_log(keptword, log):
    before = log.read_bytes()
    assert keptword("trend", log, "--html", log).returncode == 2
    assert log.read_bytes() == before
