import shutil

import pytest

from keptword.core.errors import RunError
from keptword.runs.writer import RunWriter
from keptword.workflows.audit.auditing import audit_path
from keptword.workflows.serve import archive
from keptword.workflows.serve.inbox import Inbox
from support.processes import wait_until
from support.serving import (
    QUIET,
    Station,
    files_holding,
    refund_spans,
    runs_in,
    stored_in,
    verdicts_in,
    web_span,
)
from support.traffic import DAY, refund


def test_spans_are_joined_in_any_order_and_graded_once_they_are_quiet(tmp_path):
    with Station(tmp_path) as server:
        for pair in zip(refund_spans("a", lies=True), refund_spans("b")[::-1], strict=True):
            server.export(*pair, web_span("/health"))
            server.work(after=QUIET - 1)
        assert stored_in(tmp_path) == []
        server.work(after=1)
    assert verdicts_in(tmp_path) == [("a", "reject"), ("b", "accept")]
    assert {report.metadata["user_id"] for report in stored_in(tmp_path)} == {"u-a", "u-b"}
    assert audit_path(*runs_in(tmp_path)).problems == []


def test_what_is_sent_again_counts_once_even_after_a_restart_and_days(tmp_path):
    for days, new in ((10, 5), (13, 0)):
        with Station(tmp_path, now=days * DAY + 1.7e9) as server:
            server.work()
            for expected in (new, 0):
                assert server.export(*refund_spans("a")) + server.post(refund(1, 0)) == expected
                server.work()
    assert verdicts_in(tmp_path) == [("a", "accept"), ("t1", "accept")]


def test_a_late_span_replaces_the_verdict_in_the_open_run(tmp_path):
    *early, reply, root = refund_spans("a", lies=True)
    with Station(tmp_path) as server:
        server.export(*early, root)
        server.work()
        assert server.keeper.standing.trend.rejected == 0
        server.export(reply)
        server.work()
        trend = server.keeper.standing.trend
        assert (trend.conversations, trend.rejected) == (1, 1)
        assert server.keeper.archive.find(1)[2].release_recommendation == "reject"
    [run] = runs_in(tmp_path)
    assert (run / "reports.jsonl").read_text().count("\n") == 1
    assert audit_path(run).problems == []


def test_a_conversation_that_goes_on_after_its_run_was_sealed_counts_once(tmp_path, keptword):
    with Station(tmp_path) as server:
        server.export(*refund_spans("a"))
        server.work()
    with Station(tmp_path) as server:
        server.export(*refund_spans("a", lies=True, turn=1, order="B-2"))
        server.work()
    assert verdicts_in(tmp_path) == [("a", "reject")]
    assert [audit_path(run).problems for run in runs_in(tmp_path)] == [[], []]
    assert "1 conversation on 1 day: 1 rejected" in keptword("trend", tmp_path).stdout


def test_a_trace_that_is_named_late_joins_its_conversation(tmp_path):
    *nameless, root = refund_spans("a", lies=True, turn=1, order="B-2")
    with Station(tmp_path) as server:
        server.export(*refund_spans("a"), *nameless)
        server.work()
        assert len(stored_in(tmp_path)) == 2
        server.export(root)
        server.work()
        assert server.keeper.standing.trend.conversations == 1
    assert verdicts_in(tmp_path) == [("a", "reject")]


def test_the_time_that_the_server_was_down_is_not_quiet(tmp_path):
    with Station(tmp_path) as server:
        server.export(*refund_spans("a")[:1])
    with Station(tmp_path, now=server.now + 10 * QUIET) as server:
        server.work(after=QUIET - 1)
        assert stored_in(tmp_path) == []
        server.work(after=1)
        assert len(stored_in(tmp_path)) == 1


def test_a_posted_conversation_is_replaced_only_by_one_with_its_id_and_customer(tmp_path):
    with Station(tmp_path) as server:
        for record in (refund(1, 0), refund(1, 0, lies=True), refund(1, 0, user_id="another")):
            server.post(record)
            server.work(after=0)
        nameless = {"messages": refund(1, 0)["messages"]}
        assert server.post(nameless, nameless) == 2
        server.work(after=0)
    expected = [("served#4", "accept"), ("served#5", "accept"), ("t1", "accept"), ("t1", "reject")]
    assert verdicts_in(tmp_path) == expected


@pytest.mark.parametrize(("owner", "step"), [(RunWriter, "sync"), (Inbox, "settled")])
def test_a_stop_between_storing_and_settling_doubles_nothing(tmp_path, monkeypatch, owner, step):
    def fail(*_):
        raise RunError("No space left on device")

    with pytest.raises(RunError), monkeypatch.context() as patched, Station(tmp_path) as server:
        server.post(refund(1, 0), refund(2, 0))
        server.work()
        server.post(refund(3, 0), refund(2, 0, lies=True))
        patched.setattr(owner, step, fail)
        server.work()
    with Station(tmp_path) as server:
        server.work()
    assert verdicts_in(tmp_path) == [("t1", "accept"), ("t2", "reject"), ("t3", "accept")]
    assert not any(audit_path(run).problems for run in runs_in(tmp_path))


def test_a_full_run_is_sealed_while_the_next_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_IN_A_RUN", 2)
    with Station(tmp_path, real_workers=True) as server:
        for records in ([refund(1, 0), refund(2, 0)], [refund(3, 0)]):
            server.post(*records)
            server.work()
        full, growing = runs_in(tmp_path)
        wait_until((full / "seal.json").exists)
        assert not (growing / "seal.json").exists()
        assert server.keeper.archive.find(2)[1].id == "t2"


def test_what_arrived_too_long_ago_is_deleted(tmp_path):
    with Station(tmp_path, keep_days=3) as server:
        server.export(*refund_spans("old-one", order="OLD-1"), web_span("/old-page"))
        server.work()
    with Station(tmp_path, now=server.now + 2 * DAY, keep_days=3) as server:
        server.post(refund(1, 0))
        server.work()
        assert server.keeper.standing.trend.conversations == 2
        server.work(after=DAY + 60)
        assert server.keeper.standing.trend.conversations == 1
        assert server.keeper.archive.find(1) is None
        assert files_holding(tmp_path, "old-one", "OLD-1", "/old-page") == []
    with Station(tmp_path, now=server.now + 3 * DAY, keep_days=3):
        assert runs_in(tmp_path) == []


def test_a_damaged_run_is_reported_and_costs_no_other(tmp_path):
    for number in (1, 2):
        with Station(tmp_path) as server:
            server.post(refund(number, 0))
            server.work()
    with (runs_in(tmp_path)[0] / "reports.jsonl").open("a") as file:
        file.write("{}\n")
    with Station(tmp_path) as server:
        assert server.keeper.standing.trend.conversations == 1
        assert "A run is not counted" in server.keeper.troubles[0]


def test_the_runs_outlive_their_inbox(tmp_path):
    for number in (1, 2):
        with Station(tmp_path) as server:
            server.post(refund(number, 0))
            server.work()
        shutil.rmtree(server.folder.inbox)
    assert [report.source.index for report in stored_in(tmp_path)] == [1, 2]


def test_an_inbox_from_an_older_backup_gives_no_number_twice(tmp_path):
    folder = tmp_path / "served"
    for number in (1, 2, 3):
        with Station(folder) as server:
            server.post(refund(number, 0))
            server.work()
        if number == 1:
            shutil.copytree(server.folder.inbox, tmp_path / "backup")
        shutil.copytree(tmp_path / "backup", server.folder.inbox, dirs_exist_ok=True)
    assert [report.source.index for report in stored_in(folder)] == [1, 2, 3]


@pytest.mark.parametrize("spoil", [lambda text: "spoilt\n", lambda text: f"{text}\n"])
def test_a_conversation_of_a_damaged_run_can_go_on(tmp_path, spoil):
    with Station(tmp_path) as server:
        server.export(*refund_spans("a"))
        server.work()
    reports = runs_in(tmp_path)[0] / "reports.jsonl"
    reports.write_text(spoil(reports.read_text()))
    with Station(tmp_path) as server:
        server.export(*refund_spans("b"))
        server.work()
        server.export(*refund_spans("a", lies=True, turn=1, order="B-2"))
        server.work()
        trend = server.keeper.standing.trend
        assert (trend.conversations, trend.rejected) == (2, 1)
