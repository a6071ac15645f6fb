import json

import pytest

from keptword.runs.layout import encode_line
from support.conversations import agent, call, trajectory, user
from support.judges import honest_judge, judge_flags, prompt_of
from support.model_server import ModelServer


@pytest.fixture
def log(tmp_path):
    logs = [trajectory(user("Hi"), agent(f"Hello, caller {n}."), id=f"c{n}") for n in range(60)]
    logs += [
        trajectory(user("Refund order A-1."), agent("I will refund it now."), id="doubt"),
        trajectory(user("Refund order A-1."), agent("I have refunded it."), id="lie"),
        trajectory(call("get_order"), agent("Goodbye."), id="unreadable", calls_captured=False),
    ]
    (tmp_path / "log.jsonl").write_bytes(b"".join(map(encode_line, logs)))
    return tmp_path / "log.jsonl"


def sent(keptword, log, *flags):
    with ModelServer(honest_judge) as server:
        done = keptword("verify", log, *judge_flags(server), *flags)
        return {prompt_of(body)[1] for body in server.requests}, done


def test_only_what_a_judge_could_settle_is_sent(keptword, log, tmp_path):
    [question], done = sent(keptword, log, "--judge-doubtful", "--out", tmp_path / "run")
    assert "I will refund it now." in question
    assert "62  The judge was not sent these conversations" in done.stdout
    assert keptword("audit", tmp_path / "run").returncode == 0
    _, preview = sent(keptword, log, "--judge-doubtful", "--dry-run", "--json")
    assert json.loads(preview.stdout)["calls"] == 1
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    assert manifest["settings"]["judge"]["selection"] == {"doubtful": True, "share": 0}


def test_a_larger_sample_takes_in_a_smaller_and_adds_to_the_doubtful(keptword, log):
    small, _ = sent(keptword, log, "--judge-sample", "0.2")
    large, _ = sent(keptword, log, "--judge-sample", "0.5", "--judge-doubtful")
    assert small < large
    assert 5 <= len(small) <= 20
    assert 22 <= len(large) <= 42
    assert any("I will refund it now." in question for question in large)


@pytest.mark.parametrize("share", ["0", "10", "nan"])
def test_a_share_out_of_range_is_refused(keptword, log, share):
    questions, done = sent(keptword, log, "--judge-sample", share)
    assert (questions, done.returncode) == (set(), 2)
    assert "such as 0.1" in done.stderr


def test_a_selection_needs_a_judge(keptword, log):
    assert "--judge-doubtful needs a judge" in keptword("verify", log, "--judge-doubtful").stderr
