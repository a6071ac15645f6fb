import multiprocessing

import pytest

from keptword.core.errors import InputError
from keptword.runs.labels import LabelStore

PRIVACY, RULES = "privacy_boundary", "rule_compliance"


@pytest.fixture
def store(tmp_path):
    return LabelStore(tmp_path)


def test_a_label_is_on_disk_at_once_with_its_reviewer_and_time(store, tmp_path):
    store.add(3, "c3", "ana", {PRIVACY: "fail"}, "leaked", blind=True)
    [label] = LabelStore(tmp_path).at(3)
    assert (label.reviewer, label.note, label.blind) == ("ana", "leaked", True)
    assert label.time.endswith("Z")
    assert store.path.stat().st_mode & 0o077 == 0


def test_undo_brings_back_the_earlier_label_and_only_ever_appends(store):
    store.add(0, "c0", "ana", {PRIVACY: "fail"})
    store.add(0, "c0", "ana", {PRIVACY: "pass"})
    store.add(1, "c1", "ben", {PRIVACY: "pass"})
    before = store.path.read_bytes()
    assert store.resolved()[0].verdicts == {PRIVACY: "pass"}
    store.undo("ana")
    assert store.resolved()[0].verdicts == {PRIVACY: "fail"}
    store.undo("ana")
    assert store.undo("ana") is None
    assert list(store.resolved()) == [1]
    assert store.path.read_bytes().startswith(before)


def test_a_disagreement_waits_for_a_third(store):
    store.add(0, "c0", "ana", {PRIVACY: "fail", RULES: "pass"})
    store.add(0, "c0", "ben", {PRIVACY: "pass", RULES: "pass"})
    split = store.resolved()[0]
    assert (split.verdicts, split.waiting) == ({RULES: "pass"}, [PRIVACY])
    assert (split.failed([RULES]), split.failed([RULES, PRIVACY])) == (False, None)
    store.add(0, "c0", "cy", {PRIVACY: "fail"})
    assert store.resolved()[0].failed([RULES, PRIVACY]) is True


def test_the_sample_counts_only_votes_given_before_the_verdict_was_seen(store):
    store.add(0, "c0", "ana", {PRIVACY: "pass"}, blind=True)
    for reviewer in ("ana", "ben", "cy"):
        store.add(0, "c0", reviewer, {PRIVACY: "fail"})
    assert store.resolved()[0].verdicts == {PRIVACY: "fail"}
    assert (store.sample()[0].verdicts, store.sample()[0].reviewers) == ({PRIVACY: "pass"}, ["ana"])


@pytest.mark.parametrize("withdrawn", [False, True])
def test_a_verdict_once_seen_leaves_a_gap_in_the_sample_for_someone_else(store, withdrawn):
    store.add(0, "c0", "ana", {PRIVACY: "fail"})
    if withdrawn:
        store.undo("ana")
    assert store.sample() == {}
    store.add(0, "c0", "Ana", {PRIVACY: "fail"}, blind=True)
    assert store.sample()[0].verdicts == {}
    store.add(0, "c0", "ben", {PRIVACY: "pass"}, blind=True)
    assert store.sample()[0].verdicts == {PRIVACY: "pass"}


def test_a_label_erases_no_verdict_and_no_note_that_its_reviewer_was_not_shown(store):
    store.add(0, "c0", "ana", {PRIVACY: "fail"}, "leaked")
    assert store.add(0, "c0", "ana", {RULES: "pass"}, blind=True).note == "leaked"
    label = store.add(0, "c0", "ana", {RULES: "fail"}, "rude", blind=True)
    assert (label.verdicts, label.note) == ({PRIVACY: "fail", RULES: "fail"}, "leaked\nrude")
    assert store.add(0, "c0", "ana", {RULES: "fail"}, "", edits=label.id).note == ""


@pytest.mark.parametrize("other", ["zoë li.", "ZOË  LI ", "Zoe\u0308 Li", "Ｚoë\xa0Li"])
def test_one_name_spelt_two_ways_is_one_reviewer(store, other):
    store.add(0, "c0", "Zoë Li", {PRIVACY: "fail"})
    store.add(0, "c0", other, {PRIVACY: "pass"})
    assert store.resolved()[0].verdicts == {PRIVACY: "pass"}
    store.undo("Zoë Li")
    assert store.resolved()[0].verdicts == {PRIVACY: "fail"}


def test_undo_can_be_held_to_some_labels(store):
    first, _ = (store.add(position, "c", "ana", {PRIVACY: "pass"}) for position in (0, 1))
    assert store.undo("ana", among=[]) is None
    assert store.undo("ana", among=[first.id]) == first
    assert list(store.resolved()) == [1]


def test_a_write_cut_at_any_byte_loses_no_other_label(store, tmp_path):
    store.add(0, "c0", "ana", {PRIVACY: "pass"}, "退款")
    line = store.path.read_bytes()
    for cut in range(1, len(line) - 1, 3):
        store.path.write_bytes(line + line[:cut])
        reopened = LabelStore(tmp_path)
        assert list(reopened.resolved()) == [0]
        reopened.add(1, "c1", "ana", {PRIVACY: "pass"})
        assert list(reopened.resolved()) == [0, 1]


def test_processes_that_write_together_lose_nothing(store):
    def label_many(reviewer):
        for position in range(25):
            store.add(position, "c", reviewer, {PRIVACY: "pass"}, "x" * 9000)

    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=label_many, args=[name]) for name in "abc"]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [len(labels) for labels in store.current().values()] == [3] * 25


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"schema": "keptword.label/3"}', "Upgrade keptword"),
        ('{"schema": "keptword.label/1", "position": -1}', "not valid"),
        ("<<<<<<< HEAD", "not a label"),
    ],
)
def test_a_foreign_line_is_refused_by_its_number(store, line, message):
    store.add(0, "c0", "ana", {PRIVACY: "pass"})
    with store.path.open("a") as file:
        file.write(line + "\n")
    with pytest.raises(InputError, match=f"labels.jsonl:2: .*{message}"):
        store.resolved()
