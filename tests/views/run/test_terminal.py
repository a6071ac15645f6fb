import re
from pathlib import Path

import pytest

from keptword.views.run.terminal import print_summary
from support.conversations import trajectory
from support.reports import (
    false_claim,
    finding,
    graded,
    hostile,
    kept_word,
    open_promise,
    summarised,
    uncovered,
)


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def show(pairs, run_folder=None, unreadable=0):
        print_summary(summarised(pairs, unreadable), run_folder)
        return capsys.readouterr().out

    return show


def test_piped_output_says_what_failed_where_and_what_to_do(printed):
    text = printed([false_claim(), kept_word(), open_promise(), uncovered()], Path("my run"))
    assert re.search(
        r"Did what it said \[promise_action_consistency]( +1){4} +0 +1/3 \(33%\)", text
    )
    assert "1  Said it was done, and the call failed  [claim-after-failed-call]  refund_o" in text
    assert "4 agent    | Good news: your order >>>has been refunded<<<. Bye!" in text
    assert "Why: refund_order failed at turn 2: declined" in text
    assert text.endswith(
        "4 conversations: 1 reject (25%), 2 review (50%), 1 accept (25%)\n"
        "Report: my run/report.html\n"
        "Review 3 conversations: keptword review 'my run'\n"
    )
    assert "\x1b" not in text
    assert not re.search(r" $", text, re.MULTILINE)


def test_it_says_what_was_not_checked_and_how_to_switch_it_on(printed):
    gaps = " ".join(printed([uncovered()]).partition("Not checked")[2].split())
    for remedy in ("Add a language file", "Add expected_calls", "Add --judge"):
        assert remedy in gaps


def test_unreadable_input_is_not_forgotten_under_a_clean_result(printed):
    assert "2 inputs could not be read" in printed([kept_word()], unreadable=2)


def test_each_arm_has_its_own_table(printed):
    text = printed([false_claim(arm="candidate"), kept_word(arm="baseline")])
    assert "baseline: 1 conversation: 0 reject" in text
    assert "candidate: 1 conversation: 1 reject" in text
    assert text.count("passed/scored") == 2


def test_a_rare_lie_is_shown_before_many_missed_outcomes(printed):
    missed = [graded(trajectory(), finding(check)) for check in ("final-state", "recorded-reward")]
    text = printed([*missed * 5, graded(trajectory(), finding("expected-calls")), false_claim()])
    assert re.findall(r"^FAIL (\S+):", text, re.MULTILINE) == ["lie", "t", "t"]


def test_log_text_cannot_steer_the_terminal(printed):
    text = printed([hostile(), false_claim(arm="other")])
    assert not re.search("[\x00\x07\x1b\u202e]", text)
    assert "red]markup[/nothing]" in text
    assert ":smile:" in text


def test_a_narrow_terminal_gets_the_dimensions_in_words_alone(printed, monkeypatch):
    monkeypatch.setattr("keptword.views.run.terminal.terminal_width", lambda: 80)
    table = printed([kept_word()]).split("\n\n")[0].splitlines()
    assert table[5].split()[:5] == ["Did", "what", "it", "said", "1"]
    assert max(map(len, table)) <= 80
