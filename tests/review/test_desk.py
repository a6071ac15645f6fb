import msgspec
import pytest

from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS
from keptword.core.trajectory import Source
from keptword.review.agreement import agreement_so_far
from keptword.review.desk import ConversationQuery, Desk, Submission, Withdrawal
from keptword.review.queue import Filters, Link
from keptword.runs.reader import Run
from support.conversations import trajectory
from support.reports import (
    false_claim,
    finding,
    finished_run,
    graded,
    kept_word,
    open_promise,
    uncovered,
)

CLAIMS, PRIVACY = "promise_action_consistency", "privacy_boundary"
PASSED = dict.fromkeys(DIMENSIONS, "pass")


@pytest.fixture
def desk_for(tmp_path):
    return lambda pairs: Desk(Run(finished_run(tmp_path / "run", pairs)), lambda item: item)


@pytest.fixture
def desk(desk_for):
    leak = graded(trajectory(id="leak"), finding("card-number"), finding("raw-output"))
    missed = graded(trajectory(id="missed"), finding("recorded-reward"))
    pairs = [kept_word(), uncovered(), open_promise(slices=["vip"]), false_claim(), leak, missed]
    return desk_for(pairs)


def work(desk, reviewer="ana", verdict="fail", limit=1000, **request):
    """Label what the desk hands out, and return the ids in order."""
    seen = []
    while len(seen) < limit and (
        item := desk.screen(ConversationQuery(reviewer=reviewer, **request))["item"]
    ):
        fields = {name: item[name] for name in ("position", "trajectory_id", "blind")}
        desk.save(Submission(reviewer=reviewer, verdicts=PASSED | {CLAIMS: verdict}, **fields))
        seen.append(desk.queue.entry(item["position"]).trajectory_id)
    return seen


def test_the_queue_holds_what_needs_a_person_riskiest_first(desk):
    assert work(desk) == ["leak", "lie", "promise", "french"]


def test_filters_and_skips_narrow_the_queue(desk):
    assert work(desk, filters=Filters(slice="vip")) == ["promise"]
    assert work(desk, filters=Filters(dimension=CLAIMS), skipped={3}) == ["french"]


def test_causes_are_grouped_with_the_unchecked_apart(desk):
    causes = desk.screen(ConversationQuery(reviewer="ana"))["queue"].causes
    assert [cause.key.status for cause in causes] == ["fail"] * 4 + ["suspicious", "unchecked"]
    assert [cause.key.check for cause in causes[:2]] == [
        "claim-after-failed-call",
        "card-number",
    ]


def test_a_large_cause_is_estimated_from_its_random_sample_alone(desk_for):
    desk = desk_for([false_claim(str(number)) for number in range(800)])
    [(cause, members)] = desk.queue.by_cause.items()
    for entry in members[-5:]:
        desk.labels.add(entry.position, entry.trajectory_id, "ben", {CLAIMS: "pass"})
    sample = work(desk, lane="cause", cause=cause, limit=20)
    assert max(map(int, sample)) > 400
    [group] = desk.screen(ConversationQuery(reviewer="ana"))["queue"].causes
    assert (group.size, group.read, group.failed) == (800, 25, 20)
    assert (group.sampled, group.sampled_failed) == (20, 20)
    assert group.share.lower == pytest.approx(0.839, abs=0.001)


def test_the_blind_sample_draws_from_everything_and_ignores_filters_and_earlier_work(desk):
    work(desk)
    sample = work(desk, lane="blind", filters=Filters(slice="vip"), skipped={0, 1})
    assert sample == [entry.trajectory_id for entry in desk.queue.at_random]
    assert len(sample) == 6
    assert sample == [e.trajectory_id for e in Desk(desk.run, None).queue.at_random]


def test_nothing_that_the_blind_sample_sends_gives_a_verdict_or_an_arm_away(desk_for):
    telling = dict.fromkeys(("arm", "case_id", "error", "ended_by"), "candidate")
    telling |= {"source": Source("candidate.jsonl"), "slices": ["candidate"], "reward": 0.0}
    desk = desk_for([false_claim("7/0/candidate", metadata={"note": "reward 0"}, **telling)])
    work(desk, "ben")
    screen = desk.screen(ConversationQuery(reviewer="ana", lane="blind"))
    fields = {name: screen["item"][name] for name in ("position", "trajectory_id", "blind")}
    saved = desk.save(Submission(reviewer="ana", verdicts={PRIVACY: "pass"}, **fields))
    assert desk.labels.at(0)[1].trajectory_id == "7/0/candidate"
    text = msgspec.json.encode([screen, saved, desk.undo(Withdrawal(reviewer="ana"))]).decode()
    assert "has been refunded" in text
    for word in ("reject", "claim-after", "failed", CLAIMS, "reward", "candidate", "ben"):
        assert word not in text


def test_a_colleague_fills_the_gaps_that_a_reviewer_who_read_the_queue_leaves(desk):
    flagged = work(desk, "ana")
    work(desk, "ana", lane="blind")
    agreement = agreement_so_far(desk.run, desk.labels)
    assert (agreement.sampled, agreement.not_blind) == (6, 4)
    assert (agreement.on_sample[CLAIMS].labels, agreement.on_whole_sample[CLAIMS].labels) == (2, 6)
    assert sorted(work(desk, "ben", lane="blind")) == sorted(flagged)
    agreement = agreement_so_far(desk.run, desk.labels)
    assert (agreement.not_blind, agreement.on_sample[CLAIMS].labels) == (0, 6)


def test_a_tie_in_the_blind_sample_goes_to_a_third_who_is_blind_too(desk):
    [first] = work(desk, "ana", lane="blind", limit=1)
    assert work(desk, "ben", "pass", lane="blind", second_opinion=True) == [first]
    assert work(desk, "cy", lane="blind", limit=1) == [first]
    assert [found.verdicts[CLAIMS] for found in desk.labels.sample().values()] == ["fail"]


@pytest.mark.parametrize("reviewer", ["ana", "ben"])
@pytest.mark.parametrize("verdict", [{}, {PRIVACY: "not_applicable"}])
def test_a_leak_stays_in_the_queues_until_the_leak_itself_is_labelled(desk, reviewer, verdict):
    desk.labels.add(4, "leak", "ana", {"expression_quality": "pass"} | verdict)
    [cause] = [key for key in desk.queue.by_cause if key.check == "card-number"]
    for lane in ({}, {"lane": "cause", "cause": cause}):
        screen = desk.screen(ConversationQuery(reviewer=reviewer, **lane))
        assert (screen["item"]["trajectory_id"], screen["queue"].settled) == ("leak", 0)
    assert work(desk, reviewer).count("leak") == 1


def test_a_tab_keeps_its_conversation_under_a_new_name(desk):
    screens = [desk.screen(ConversationQuery(reviewer=name, tab="1")) for name in ("root", "ana")]
    assert [screen["item"]["trajectory_id"] for screen in screens] == ["leak", "leak"]


def test_a_link_finds_its_conversation_among_those_that_share_an_id(desk_for):
    desk = desk_for([kept_word("7", arm=arm) for arm in ("old", "new", "new")])
    assert desk.queue.linked(Link(id="7", arm="new", copy=2)).position == 2
    with pytest.raises(InputError, match="no conversation '8'"):
        desk.screen(ConversationQuery(reviewer="ana", link=Link(id="8")))


def test_two_reviewers_are_handed_different_conversations(desk):
    items = [
        desk.screen(ConversationQuery(reviewer=name))["item"] for name in ("ana", "ben", "ana")
    ]
    assert [item["trajectory_id"] for item in items] == ["leak", "lie", "leak"]


def test_a_second_opinion_is_formed_alone_and_a_disagreement_goes_to_a_third(desk):
    work(desk, "ana", limit=1)
    assert (
        desk.screen(ConversationQuery(reviewer="ben", second_opinion=True))["item"]["opinions"]
        == []
    )
    assert work(desk, "ben", "pass", second_opinion=True) == ["leak"]
    assert work(desk, "ana", lane="disputed") == []
    screen = desk.screen(ConversationQuery(reviewer="cy", lane="disputed"))
    assert (screen["queue"].disputed, screen["queue"].settled) == (1, 0)
    assert [label.reviewer for label in screen["item"]["opinions"]] == ["ana", "ben"]
    assert work(desk, "cy", lane="disputed") == ["leak"]
    assert desk.labels.resolved()[4].verdicts == PASSED | {CLAIMS: "fail"}


@pytest.mark.parametrize("position", [-1, 0, 99])
def test_a_label_for_another_conversation_is_refused(desk, position):
    fields = {"reviewer": "ana", "trajectory_id": "lie", "verdicts": {CLAIMS: "pass"}}
    with pytest.raises(InputError):
        desk.save(Submission(position=position, **fields))
    assert desk.labels.current() == {}
