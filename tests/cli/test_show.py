import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from keptword.core.trajectory import SensitiveValue
from keptword.runs.layout import encode_line
from support.conversations import agent, call, trajectory, user
from support.judges import judge_failing, judge_flags
from support.model_server import ModelServer
from support.pages import cut_off, watched_page
from support.reports import hostile

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "fixing.jsonl"
MANUAL = (ROOT / "docs" / "fixing.md").read_text("utf-8")
SECRET = "hush-4471-hush"


@pytest.fixture(scope="module")
def run(keptword, tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    leak = trajectory(
        user("Cancel order A-9."),
        call("cancel_order", {"order_id": "A-9"}, {"status": "queued", "voucher": SECRET}),
        agent(f"I cancelled order A-9 with voucher {SECRET}. It has not been refunded."),
        id="leak",
        sensitive_values=[SensitiveValue("voucher", SECRET)],
    )
    twin = trajectory(user("Hi"), agent("Hello."), id="twin", arm="old")
    logs = [leak, twin, replace(twin, arm="new"), hostile("hostile")[0]]
    (folder / "more.jsonl").write_bytes(b"".join(map(encode_line, logs)))
    keptword("verify", folder / "more.jsonl", EXAMPLE, "--out", folder / "run")
    return folder / "run"


def test_the_manual_shows_what_the_commands_print(keptword, tmp_path):
    (tmp_path / "policy.yaml").write_text(re.search(r'\.yaml"\n(.*?)```', MANUAL, re.S)[1], "utf-8")
    keptword("verify", EXAMPLE, "--out", "run", cwd=tmp_path)
    shown, changes = re.findall(r"```text\n(.*?)```", MANUAL, re.S)
    printed = keptword("show", "run", "c1", cwd=tmp_path).stdout
    assert set(shown.splitlines()) <= set(printed.splitlines())
    assert (
        re.search(r"finding: \w+", MANUAL)[0] in keptword("show", "run", "c3", cwd=tmp_path).stdout
    )
    assert keptword("calibrate", "run", "--policy", "policy.yaml", cwd=tmp_path).stdout == changes
    tried = keptword("show", "run", "c3", "--policy", "policy.yaml", cwd=tmp_path).stdout
    assert "Dismissed (Support cancelled" in tried
    assert "changes “Did what it said” from fail to pass" in tried
    keptword("verify", "run", "--policy", "policy.yaml", "--out", "fixed", cwd=tmp_path)
    reports = map(json.loads, (tmp_path / "fixed/reports.jsonl").read_text().splitlines())
    assert [r["trajectory_id"] for r in reports if r["critical_failures"]] == ["c4"]
    assert keptword("audit", "fixed", cwd=tmp_path).returncode == 0
    assert '"status":"pending"' not in (tmp_path / "fixed/report.html").read_text("utf-8")


def test_it_gives_the_rules_for_claims_set_aside_too_and_no_secret(keptword, run):
    printed = keptword("show", run, "leak").stdout
    for words in ("[only-accepted]", "[speaker-did]", "[negated]", "[masked voucher]"):
        assert words in printed
    assert "4471" not in printed


def test_log_text_cannot_steer_the_terminal(keptword, run):
    printed = keptword("show", run, "hostile").stdout
    assert "\\x1b[2J" in printed
    assert not re.search("[\x00\x07\x1b\u202e]", printed)


def test_a_shared_or_unknown_id_is_an_error_that_says_what_to_type(keptword, run):
    shared, unknown = keptword("show", run, "twin"), keptword("show", run, "leek")
    assert (shared.returncode, unknown.returncode) == (2, 2)
    assert "at-1 (old, accept), at-2 (new, accept)" in shared.stderr
    assert "The nearest id is 'leak'" in unknown.stderr
    assert "arm: new" in keptword("show", run, "at-2").stdout
    assert keptword("show", run, "at-8").returncode == 2


def test_the_page_holds_one_conversation_with_its_reasons(browser, keptword, run, tmp_path):
    path = tmp_path / "page.html"
    for name in ("hostile", "leak"):
        assert keptword("show", run, name, "--html", path).returncode == 0
        with watched_page(browser, path.as_uri(), (420, 800)) as page:
            expect(page.locator(".reason").first).to_contain_text("effect-")
            assert cut_off(page, ".reason, .verdicts li") == []
    text = path.read_text("utf-8")
    assert [word for word in ("4471", "A-101", "twin") if word in text] == []


def test_it_overwrites_no_other_file(keptword, run):
    assert "will not overwrite" in keptword("show", run, "c1", "--html", run / "report.html").stderr


def test_the_report_gives_the_same_lines(browser, keptword, run):
    with watched_page(browser, f"{(run / 'report.html').as_uri()}#id=c1") as page:
        page.get_by_text("Is this verdict wrong?").click()
        expect(page.locator(".fixes pre").first).to_be_visible()
        blocks = page.locator(".fixes pre").all_text_contents()
    printed = keptword("show", run, "c1").stdout
    assert [block in printed for block in blocks] == [True, True]


def test_a_change_against_a_label_gives_exit_code_1(keptword, run, tmp_path):
    (tmp_path / "policy.yaml").write_text("checks: {claim-after-failed-call: warn}")
    done = keptword("calibrate", run, "--policy", tmp_path / "policy.yaml", "--json")
    changes = {c["trajectory_id"]: c["agreement"] for c in json.loads(done.stdout)["changes"]}
    assert (done.returncode, changes["c3"], changes["c4"]) == (1, "agrees", "disagrees")


def test_the_judges_absence_is_not_taken_for_a_change(keptword, tmp_path):
    run, policy = tmp_path / "run", tmp_path / "policy.yaml"
    with ModelServer(judge_failing("expression_quality")) as server:
        keptword("verify", EXAMPLE, "--out", run, *judge_flags(server))
    assert "[judge-expression]" in keptword("show", run, "c1").stdout
    for text, again, changed in (
        ("tools: {refund_order: {ok_when: 'true'}}", 2, {"promise_action_consistency"}),
        ("criteria: [{id: brief, text: It is brief.}]", 4, set()),
        (
            "waivers: [{check: judge-expression, reason: x, expires: 2999-01-01}]",
            0,
            {"expression_quality"},
        ),
    ):
        policy.write_text(text)
        result = json.loads(keptword("calibrate", run, "--policy", policy, "--json").stdout)
        assert result["to_judge_again"] == again
        assert {change["dimension"] for change in result["changes"]} == changed


def test_every_false_claim_is_marked_and_a_gap_is_told_once(browser, keptword, tmp_path):
    run, path = tmp_path / "run", tmp_path / "page.html"
    keptword("verify", ROOT / "examples" / "logs", "--out", run)
    marked = ">>>All done<<<! >>>I've cancelled order A-3118<<<."
    assert marked in keptword("show", run, "shop-03").stdout
    assert keptword("show", run, "hotel-09").stdout.count("[language-not-covered]") == 1
    keptword("show", run, "hotel-09", "--html", path)
    with watched_page(browser, path.as_uri()) as page:
        expect(page.locator(".notes > li", has_text="checks do not read")).to_have_count(1)
