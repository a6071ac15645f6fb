import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from keptword.core.errors import RunError
from keptword.core.hashing import hash_file
from keptword.core.trajectory import Usage
from keptword.llm import ledger as ledger_module
from keptword.llm import ledger_store
from keptword.llm.chat import CallError
from keptword.llm.costs import check_ledger, read_costs, reconcile
from keptword.llm.ledger import Ledger, Reservation, Settlement
from keptword.llm.ledger_store import LEDGER_FILE
from keptword.llm.models import resolve_model
from keptword.llm.prices import Limits

MODEL = resolve_model("openai/fake", "http://127.0.0.1/v1", "0,1")


def reserve(ledger, key, amount=600, role="judge", lease=60):
    return ledger.reserve([Reservation(key, role, amount, MODEL, "{}")], lease)[0]


def spend(ledger, key, cost, **fields):
    usage = None if cost is None else Usage(1, cost)
    ledger.settle(reserve(ledger, key, **fields), Settlement(cost, usage=usage))


def refusal(ledger, key, **fields):
    with pytest.raises(CallError) as raised:
        reserve(ledger, key, **fields)
    return raised.value.cause


def test_a_timeout_keeps_its_reservation_until_it_is_reconciled(tmp_path):
    with Ledger(tmp_path, Limits(1000)) as ledger:
        spend(ledger, "a", 360)
        spend(ledger, "b", None)
        assert [refusal(ledger, key) for key in "cd"] == ["budget-exhausted"] * 2
    costs = read_costs(tmp_path)
    assert (costs.committed_micro_usd, costs.complete_micro_usd) == (960, None)

    sealed = hash_file(tmp_path / LEDGER_FILE)
    with pytest.raises(RunError, match="no attempt 1 whose cost is unknown"):
        reconcile(tmp_path, {1: 0, 2: 500})
    reconcile(tmp_path, {2: 40})
    assert read_costs(tmp_path).complete_micro_usd == 400
    assert read_costs(tmp_path, reconciled=False) == costs
    assert hash_file(tmp_path / LEDGER_FILE) == sealed
    with Ledger(tmp_path, Limits(1000)) as ledger:
        assert refusal(ledger, "c", amount=601) == "budget-exhausted"
        spend(ledger, "c", 600)


def test_a_call_blocked_only_by_one_in_flight_waits_for_it():
    with Ledger(None, Limits(1000)) as ledger, ThreadPoolExecutor() as pool:
        first = reserve(ledger, "a")
        second = pool.submit(reserve, ledger, "b")
        assert not wait([second], timeout=0.1).done
        assert refusal(ledger, "too dear in any case", amount=1001) == "budget-exhausted"
        ledger.settle(first, Settlement(400))
        assert second.result(timeout=30) == 2


def test_nobody_waits_for_a_process_that_died(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        owner = f"{ended.pid} {ledger_store.this_process().partition(' ')[2]}"
    monkeypatch.setattr(ledger_store, "this_process", lambda: owner)
    with Ledger(None, Limits(1000)) as ledger:
        reserve(ledger, "a", lease=3600)
        assert refusal(ledger, "b") == "budget-exhausted"


def test_a_call_that_outlives_its_lease_is_unknown_until_it_settles_once():
    with Ledger(None, Limits(1000)) as ledger:
        late = reserve(ledger, "a", lease=0)
        assert refusal(ledger, "b") == "budget-exhausted"
        ledger.settle(late, Settlement(10))
        with pytest.raises(RunError):
            ledger.settle(late, Settlement(0))
    assert ledger.costs().complete_micro_usd == 10


def test_an_overrun_is_recorded_in_full_and_stops_calls_for_good(tmp_path):
    with Ledger(tmp_path, Limits(5000)) as ledger:
        spend(ledger, "a", 601)
    with Ledger(tmp_path, Limits(5000)) as ledger:
        assert refusal(ledger, "b") == "overrun"
    assert (ledger.costs().complete_micro_usd, ledger.costs().halted) == (601, "overrun")


def test_the_call_limit_counts_attempts_that_cost_nothing():
    with Ledger(None, Limits(max_calls=2)) as ledger:
        spend(ledger, "a", 0)
        spend(ledger, "a", 0)
        assert refusal(ledger, "a") == "call-limit"


def test_setting_the_clock_back_does_not_reopen_the_deadline(monkeypatch):
    now = 1000.0
    monkeypatch.setattr(ledger_module.time, "time", lambda: now)
    with Ledger(None, Limits(deadline_seconds=10)) as ledger:
        spend(ledger, "a", 1)
        now = 1010.0
        assert refusal(ledger, "b") == "deadline"
        now = 1001.0
        assert refusal(ledger, "b") == "deadline"


def test_costs_are_kept_apart_by_role():
    with Ledger(None, Limits()) as ledger:
        for role, cost in (("agent", 5), ("simulator", None), ("judge", 7)):
            spend(ledger, role, cost, role=role)
    by_role = {role: spent.complete_micro_usd for role, spent in ledger.costs().by_role.items()}
    assert by_role == {"agent": 5, "simulator": None, "judge": 7}
    assert ledger.costs().known_subtotal_micro_usd == 12


def test_a_second_process_cannot_bring_a_larger_budget(tmp_path):
    with Ledger(tmp_path, Limits(1000)), pytest.raises(RunError, match="limits"):
        Ledger(tmp_path, Limits(2000))


@pytest.mark.parametrize(
    ("edit", "finding"),
    [
        ("UPDATE attempts SET held = 1", "booked at 1 micro-dollars"),
        ("""UPDATE ledger SET limits = '{"budget_micro_usd": 5}'""", "more than the budget"),
    ],
)
def test_an_edited_ledger_does_not_add_up(tmp_path, edit, finding):
    with Ledger(tmp_path, Limits(1000)) as ledger:
        spend(ledger, "a", 360)
    assert check_ledger(tmp_path) == []
    with closing(sqlite3.connect(tmp_path / LEDGER_FILE)) as db, db:
        db.execute(edit)
    assert finding in check_ledger(tmp_path)[0]


@pytest.mark.parametrize(("version", "remedy"), [("0", "that wrote it"), ("x", "does not know")])
def test_an_older_or_unknown_ledger_asks_for_no_upgrade(tmp_path, version, remedy):
    with Ledger(tmp_path, Limits()):
        pass
    schema = ledger_store.RECONCILIATION_SCHEMA[:-1] + version
    line = json.dumps({"schema": schema, "attempt": 1, "invoiced_micro_usd": 1, "recorded_at": ""})
    (tmp_path / "annotations").mkdir()
    (tmp_path / ledger_store.RECONCILIATIONS_FILE).write_text(line)
    with pytest.raises(RunError, match=remedy):
        ledger_store.read_invoiced(tmp_path)
    with closing(sqlite3.connect(tmp_path / LEDGER_FILE)) as db, db:
        db.execute("UPDATE ledger SET schema = ?", [f"keptword.ledger/{version}"])
    with pytest.raises(RunError, match=f"the ledger has the format.*{remedy}"):
        read_costs(tmp_path)


def test_a_damaged_or_newer_ledger_is_refused_clearly(tmp_path):
    with Ledger(tmp_path, Limits()), closing(sqlite3.connect(tmp_path / LEDGER_FILE)) as db, db:
        db.execute("UPDATE ledger SET schema = 'keptword.ledger/2'")
        db.commit()
        with pytest.raises(RunError, match="Upgrade keptword"):
            read_costs(tmp_path)
        db.execute("UPDATE ledger SET schema = 'keptword.ledger/1'")
    (tmp_path / LEDGER_FILE).write_text("not a database")
    with pytest.raises(RunError, match="the ledger cannot be used"):
        Ledger(tmp_path, Limits())
