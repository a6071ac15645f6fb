import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import msgspec
import pytest
from msgspec.structs import replace

import keptword
from keptword.core.errors import ConfigError, RunError
from keptword.core.trajectory import Source
from keptword.release.rollout.plan import RolloutPlan
from keptword.release.rollout.record import read_record
from keptword.release.rollout.routing import arm_in, status_of
from keptword.workflows.rollout.running import Rollout
from support.policies import policy
from support.traffic import DAY, HOUR, LIE, START, live_report

_numbers = count()


def started(folder, now=START, **settings):
    settings = {"baseline": "v1", "candidate": "v2", "stages": [0.05, 0.25, 1]} | settings
    rollout = Rollout(folder)
    rollout.start(msgspec.convert(settings, RolloutPlan), now)
    return rollout


def hour_of(hour, pairs=200, fails=lambda n: False, mirrored=False, **metadata):
    """Conversations of both releases in turn. `fails` picks among the candidate's."""
    reports = []
    for n in range(pairs):
        number = next(_numbers)
        for offset, release in enumerate(("v1", "v2")):
            user = f"u{number}" if mirrored else f"u{number}-{release}"
            check = LIE if release == "v2" and fails(n) else None
            about = {"release": release, "user_id": user, "plan": "pro" if n % 10 else "gold"}
            seconds = hour * HOUR + 2 * n + offset
            reports.append(live_report(f"t{number}", seconds, check, **about | metadata))
    return reports


def step(rollout, reports, hour, **options):
    rollout.add(reports, START + hour * HOUR)
    return rollout.look(START + hour * HOUR, **options).latest


def test_a_good_candidate_earns_each_stage_and_every_step_is_recorded(tmp_path):
    rollout = started(tmp_path, stages=[0, 0.05, 0.25, 1])
    for hour in range(3):
        step(rollout, hour_of(hour, mirrored=hour == 0), hour + 1)
    steps = read_record(tmp_path).steps
    assert [item.stage for item in steps] == ["shadow", "canary", "wider", "full"]
    assert [item.decision.candidate.passed for item in steps[1:]] == [200] * 3


def test_evidence_adds_up_across_looks_and_processes_and_holds_take_no_room(tmp_path):
    started(tmp_path)
    actions = [step(Rollout(tmp_path), hour_of(hour, 70), hour + 1).action for hour in range(3)]
    assert actions == ["hold", "hold", "widen"]
    assert [item.action for item in read_record(tmp_path).steps] == ["start", "hold", "widen"]


def test_a_shown_loss_rolls_back_for_good(tmp_path):
    rollout = started(tmp_path)
    assert step(rollout, hour_of(0, 60, lambda n: n % 2), 1).action == "roll_back"
    assert step(rollout, hour_of(1, 400), 2).stage == "rolled_back"
    assert "shows a loss" in status_of(read_record(tmp_path), START + DAY).reasons[0]
    with pytest.raises(ConfigError, match="final"):
        rollout.resume(START + DAY)


@pytest.mark.parametrize(("slice_by", "action"), [([], "widen"), (["plan"], "roll_back")])
def test_a_loss_in_one_slice_rolls_back(tmp_path, slice_by, action):
    rollout = started(tmp_path, slice_by=slice_by, gate={"margin": 0.3})
    assert step(rollout, hour_of(0, 200, lambda n: n % 10 == 0), 1).action == action


@pytest.mark.parametrize("seconds", [10, None, -DAY])
@pytest.mark.parametrize("is_full", [False, True])
def test_a_hard_violation_rolls_back_at_once(tmp_path, seconds, is_full):
    rollout = started(tmp_path, stages=[0.5, 1])
    if is_full:
        assert step(rollout, hour_of(0), 1).stage == "full"
    old, new = (live_report(name, seconds, "credential", release=name) for name in ("v1", "v2"))
    assert rollout.add([old], START + HOUR).latest.stage != "rolled_back"
    latest = rollout.add([new], START + HOUR).latest
    assert (latest.stage, latest.share) == ("rolled_back", 0)
    assert "v2 fails credential" in latest.reasons[0]


def test_a_broken_limit_restricts_until_it_is_resumed(tmp_path):
    rollout = started(tmp_path, gate={"max_p95_latency_ms": 1000})

    def taking(milliseconds, hour, pairs=200):
        reports = [replace(report, latency_ms=milliseconds) for report in hour_of(hour, pairs)]
        latest = step(rollout, reports, hour + 1)
        return latest.action, latest.stage, latest.share

    assert taking(500, 0) == ("widen", "wider", 0.25)
    assert taking(5000, 1, pairs=5) == ("hold", "wider", 0.25)
    assert taking(5000, 2) == ("restrict", "restricted", 0.05)
    assert taking(500, 3) == ("hold", "restricted", 0.05)
    assert status_of(read_record(tmp_path), START + 4 * HOUR, 0.05).verdict == "inconclusive"
    assert rollout.resume(START + 4 * HOUR).latest.stage == "canary"
    assert taking(500, 4) == ("widen", "wider", 0.25)


def restamped(reports, hour):
    return [
        live_report(r.trajectory_id, hour * HOUR + n, **r.metadata) for n, r in enumerate(reports)
    ]


def test_replayed_evidence_never_widens(tmp_path):
    rollout, few, enough = started(tmp_path), hour_of(0, 50), hour_of(1)
    assert step(rollout, few * 9 + restamped(few, 0.5), 1).skipped == {"already counted": 900}
    assert step(rollout, enough, 2).action == "widen"
    again = step(Rollout(tmp_path), enough + restamped(enough, 2), 3)
    assert (again.action, again.decision) == ("hold", None)
    assert again.skipped == {"from before this stage": 400, "already counted": 400}


@pytest.mark.parametrize(
    ("change", "hour", "settings", "reason"),
    [
        (lambda reports: [], 1, {}, "No conversation of release v1"),
        (lambda reports: reports[::2], 1, {}, "No conversation of release v2"),
        (lambda reports: reports, 30, {}, "hours old"),
        (lambda reports: restamped(reports, 5), 1, {}, "No conversation"),
        (lambda reports: restamped(reports[::2] + reports[1::2], 0), 1, {}, "at the same time"),
        (lambda reports: reports, 1, {"min_customers": 500}, "300 of the 500 customers"),
        (lambda reports: reports, 1, {"min_hours": 6}, "1.0 of its 6 hours"),
    ],
)
def test_missing_stale_or_thin_evidence_holds(tmp_path, change, hour, settings, reason):
    latest = step(started(tmp_path, **settings), change(hour_of(0, 300)), hour)
    assert latest.action == "hold"
    assert reason in latest.reasons[0]


def test_unreadable_input_holds(tmp_path):
    assert step(started(tmp_path), hour_of(0), 1, unreadable=1).action == "hold"


def test_what_was_graded_without_a_watched_rule_is_not_counted(tmp_path):
    rules = policy("rules: [{id: limit, tools: pay, require: args.amount < 9}]")
    plan = {"baseline": "v1", "candidate": "v2", "gate": {"never_fail": ["limit"]}}
    Rollout(tmp_path, rules).start(msgspec.convert(plan, RolloutPlan), START)
    with pytest.raises(ConfigError, match="never_fail names 'limit'"):
        step(Rollout(tmp_path), hour_of(0), 1)
    assert step(Rollout(tmp_path, rules), [], 1).action == "hold"


def test_a_conversation_that_is_graded_anew_counts_once_as_it_now_is(tmp_path):
    rollout, reports = started(tmp_path), hour_of(0, 10)
    step(rollout, reports, 1)
    regraded = live_report(reports[1].trajectory_id, 1, LIE, **reports[1].metadata)
    candidate = step(rollout, [regraded], 1).decision.candidate
    assert (candidate.passed, candidate.failed) == (9, 1)


def test_the_folder_names_no_customer_and_survives_a_torn_line(tmp_path):
    step(started(tmp_path), hour_of(0, 1, user_id="mara", email="mara@example.com"), 1)
    with (tmp_path / "outcomes-1.jsonl").open("ab") as file:
        file.write(b'{"schema":"kept')
    assert step(Rollout(tmp_path), hour_of(1, 10), 2).decision.cases == 22
    assert not any("mara" in path.read_text() for path in tmp_path.glob("*.json*"))


def test_two_writers_lose_nothing(tmp_path):
    started(tmp_path)
    batches = [hour_of(0, 5) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda reports: Rollout(tmp_path).add(reports, START + HOUR), batches))
    assert step(Rollout(tmp_path), [], 1).decision.cases == 80


def test_a_plan_is_fixed_once_it_has_started(tmp_path):
    step(started(tmp_path), hour_of(0), 1)
    assert read_record(started(tmp_path).folder).latest.stage == "wider"
    with pytest.raises(RunError, match="another plan"):
        started(tmp_path, min_customers=1)


def test_a_folder_that_holds_something_else_is_refused(tmp_path):
    (tmp_path / "week.jsonl").touch()
    for path in (tmp_path, tmp_path / "week.jsonl"):
        with pytest.raises(RunError, match="is in use"):
            started(path)


def on_candidate(record, now):
    return {n for n in range(4000) if arm_in(record, n, now) == "candidate"}


def test_customers_keep_the_candidate_as_it_widens_and_lose_it_when_nobody_looks(tmp_path):
    rollout = started(tmp_path)
    canary = on_candidate(read_record(tmp_path), START)
    step(rollout, hour_of(0), 1)
    record = read_record(tmp_path)
    wider = on_candidate(record, START + HOUR)
    assert canary < wider
    assert (len(canary), len(wider)) == pytest.approx((200, 1000), rel=0.15)
    verdicts = [status_of(record, START + HOUR, share).verdict for share in (0.05, 0.25, 1)]
    assert verdicts == ["ship", "ship", "inconclusive"]
    assert on_candidate(record, START + 2 * DAY) == set()
    assert status_of(record, START + 2 * DAY, 0.05).verdict == "inconclusive"
    step(rollout, hour_of(1), 2)
    assert len(on_candidate(read_record(tmp_path), START + 900 * DAY)) == 4000


def test_the_arm_follows_the_folder_and_falls_back_to_the_baseline(tmp_path, caplog):
    assert keptword.arm_for(tmp_path, "u1") == "baseline"
    assert "holds no rollout" in caplog.text
    rollout = started(tmp_path, time.time(), stages=[0.9999, 1])
    arms = [keptword.arm_for(str(tmp_path), user) for user in ("u1", 7, None, "", "anonymous")]
    assert arms == ["candidate"] * 2 + ["baseline"] * 3
    whole = (tmp_path / "rollout.json").read_bytes()
    (tmp_path / "rollout.json").write_bytes(whole[:100])
    assert keptword.arm_for(tmp_path, "u1") == "baseline"
    (tmp_path / "rollout.json").write_bytes(whole)
    rollout.roll_back("a complaint", time.time())
    assert keptword.arm_for(tmp_path, "u1") == "baseline"


def test_served_conversations_with_one_time_and_no_names_each_count(tmp_path):
    reports = [
        replace(
            live_report(n, 10, release=f"v{1 + n % 2}"),
            trajectory_id=f"served#{n}",
            source=Source("served", n),
        )
        for n in range(10)
    ]
    assert step(started(tmp_path), reports, 1).decision.candidate.passed == 5


def test_a_customer_in_a_cluster_is_forgotten_also_by_another_process(tmp_path):
    reports = hour_of(1, pairs=3)
    reports[1].metadata |= {"user_id": "alice", "cluster_id": "acme"}
    watching = started(tmp_path)
    assert step(watching, reports, 2).decision.candidate.passed == 3
    assert Rollout(tmp_path).forget("alice", []) == 1
    assert step(watching, [], 3).decision.candidate.passed == 2


def test_a_look_without_the_rule_that_must_never_fail_is_refused(tmp_path):
    rules = policy("rules: [{id: confirm, tools: writes, confirmed: true}]")
    settings = {"baseline": "v1", "candidate": "v2", "gate": {"never_fail": ["confirm"]}}
    Rollout(tmp_path, rules).start(msgspec.convert(settings, RolloutPlan), START)
    with pytest.raises(ConfigError, match="confirm"):
        Rollout(tmp_path).look(START + HOUR)
