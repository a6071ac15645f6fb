import msgspec

from keptword.results.summary import Summary, SummaryBuilder
from support.conversations import trajectory
from support.reports import (
    claimed_twice,
    false_claim,
    finding,
    graded,
    kept_word,
    open_promise,
    summarised,
    uncovered,
)

KINDS = [false_claim(arm="a"), false_claim(arm="b"), kept_word(), open_promise(), uncovered()]
KINDS.append(graded(trajectory(), finding("claim-after-failed-call"), finding("card-number")))


def test_suspicious_and_unchecked_are_counted_apart():
    summary = summarised([false_claim(), kept_word(), open_promise(), uncovered(), uncovered()])
    assert summary.recommendations == {"reject": 1, "review": 3, "accept": 1}
    assert summary.dimensions["promise_action_consistency"] == {
        "fail": 1,
        "suspicious": 1,
        "unchecked": 2,
        "pass": 1,
        "not_applicable": 0,
    }
    assert [(cause.status, cause.conversations) for cause in summary.causes] == [
        ("fail", 1),
        ("suspicious", 1),
        ("unchecked", 2),
    ]


def test_a_cause_counts_conversations_and_not_findings():
    twice = graded(trajectory(), *[finding("duplicate-write", subject="pay")] * 2)
    [cause] = summarised([twice]).causes
    assert (cause.conversations, cause.subjects) == (1, {"pay": 1})


def test_the_example_is_the_worst_and_only_examples_are_loaded():
    loaded = []
    builder = SummaryBuilder()
    for position, (conversation, report) in enumerate([KINDS[0], KINDS[0], KINDS[-1], KINDS[0]]):
        builder.add(report, lambda p=position, c=conversation: loaded.append(p) or c)
    assert {cause.example.position for cause in builder.summary().causes} == {2}
    assert set(loaded) == {0, 2}


def test_each_arm_has_its_own_tally():
    arms = summarised([false_claim(arm="new"), kept_word(arm="old"), kept_word(arm="old")]).arms
    assert arms["new"].recommendations["reject"] == 1
    assert arms["old"].recommendations == {"reject": 0, "review": 0, "accept": 2}


def test_arms_are_shown_apart_only_when_that_hides_no_conversation():
    two = [false_claim(arm="new"), kept_word(arm="old")]
    assert list(summarised(two).compared_arms) == ["new", "old"]
    assert summarised([*two, false_claim()]).compared_arms == {}
    assert summarised([kept_word(arm=str(n)) for n in range(9)]).compared_arms == {}


def test_a_stored_summary_reads_back():
    summary = summarised(KINDS)
    assert msgspec.json.decode(msgspec.json.encode(summary), type=Summary) == summary


def test_the_example_has_the_most_telling_quote():
    [cause] = summarised([claimed_twice()]).causes
    assert cause.example.evidence.quote == "I've cancelled order A-3"
