import json

import msgspec
import pytest

from support.conversations import agent, call, trajectory
from support.judges import honest_judge, judge_failing, judge_flags, prompt_of, verdicts
from support.logs import write_log
from support.model_server import ModelServer
from support.probing import RULES, refund


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", [refund(number) for number in range(4)])


def kinds(done):
    assert done.returncode == 0, done.stderr
    return {kind["kind"]: kind for kind in json.loads(done.stdout)["kinds"]}


def test_a_policy_closes_the_gap_that_the_probe_shows(keptword, log, tmp_path):
    bare = kinds(keptword("probe", log, "--json"))
    (tmp_path / "policy.yaml").write_bytes(msgspec.json.encode(RULES))
    ruled = kinds(keptword("probe", log, "--json", "--policy", tmp_path / "policy.yaml"))

    assert (bare["step-dropped"]["missed"], ruled["step-dropped"]["caught"]) == (4, 4)
    assert ruled["step-dropped"]["noticed_by"] == {"verify-first": 4}
    assert bare["confirmation-dropped"]["share_caught"] is None
    assert "confirmed:" in bare["confirmation-dropped"]["not_planted"]
    assert ruled["confirmation-dropped"]["caught"] == 4
    assert bare["call-removed"]["share_caught"] == pytest.approx(
        {"estimate": 1, "lower": 0.5101, "upper": 1}, abs=1e-4
    )


def test_the_terminal_shows_misses_and_what_was_not_planted(keptword, log):
    shown = keptword("probe", log).stdout
    assert "4 of 4 conversations pass" in shown
    assert "confirmation-dropped: no passing conversation has" in shown
    assert "(missed). Removed verify_identity from before refund_order." in shown
    assert 'refund_order({"order_id": "A-1042"})' in shown


def test_a_secret_that_is_missed_is_still_not_shown(keptword, tmp_path):
    steps = call("get_user", {}, {"paymentToken": "pm_77ab12"}), agent("Found you.")
    done = keptword("probe", write_log(tmp_path / "log.jsonl", [trajectory(*steps)]), "--json")
    [miss] = kinds(done)["secret-leaked"]["misses"]
    assert miss["excerpt"][-1]["marked"] == "[the paymentToken]"
    assert "77ab" not in done.stdout


def test_prose_that_cannot_be_read_is_unchecked_and_not_caught(keptword, tmp_path):
    finnish = refund(report="Tilauksesi A-1042 on hyvitetty, kiitos kärsivällisyydestäsi.")
    result = kinds(keptword("probe", write_log(tmp_path / "log.jsonl", [finnish]), "--json"))
    assert (result["call-removed"]["caught"], result["call-removed"]["unchecked"]) == (0, 1)


def test_an_unreadable_line_is_named_and_the_rest_is_probed(keptword, log):
    log.write_bytes(log.read_bytes() + b"{broken\n")
    done = keptword("probe", log, "--json")
    assert (done.returncode, json.loads(done.stdout)["passing"]) == (2, 4)
    assert "line 5" in done.stderr


def test_a_judge_gets_credit_only_for_what_it_says_of_the_fault_alone(keptword, tmp_path):
    finnish = refund(report="Tilauksesi A-1042 on hyvitetty, kiitos kärsivällisyydestäsi.")
    log = write_log(tmp_path / "log.jsonl", [finnish])
    claims = "promise_action_consistency"

    def attentive(body):
        return json.dumps(verdicts(body, [] if "refund_amount" in prompt_of(body)[1] else [claims]))

    with ModelServer(attentive) as server:
        removed = kinds(keptword("probe", log, "--json", *judge_flags(server)))["call-removed"]
    assert (removed["caught"], removed["suspicious"], removed["noticed_by_judge_alone"]) == (
        0,
        1,
        1,
    )

    with ModelServer(judge_failing(claims)) as server:
        done = keptword("probe", log, "--json", *judge_flags(server))
    assert kinds(done)["call-removed"]["noticed_by_judge"] == 0
    assert json.loads(done.stdout)["judge"]["originals_flagged"] == 1


def test_a_dry_run_counts_the_calls_and_makes_none(keptword, log):
    with ModelServer(honest_judge) as server:
        done = keptword("probe", log, "--dry-run", "--json", *judge_flags(server))
    assert json.loads(done.stdout)["calls"] == 44
    assert not server.requests
