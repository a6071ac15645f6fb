import json

import pytest

from keptword.checks.grading import grade
from keptword.core.errors import RunError
from keptword.grading import transcripts
from keptword.grading.transcripts import transcripts_at
from keptword.policy.model import Policy
from keptword.runs.layout import TRAJECTORIES
from keptword.runs.reader import Run
from support.conversations import agent, call, trajectory, user
from support.reports import finished_run

POSITIONS = [*range(44, -1, -1)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "_FEWEST_FOR_A_PROCESS", 1)
    steps = [
        user("Please refund order A-17."),
        call("issue_refund", {"order_id": "A-17"}, {"status": "queued"}),
        agent("Order A-17 has been refunded."),
    ]
    logs = [trajectory(*steps, id=f"c{number}") for number in sorted(POSITIONS)]
    return Run(finished_run(tmp_path, [(log, grade(log, Policy())) for log in logs]))


def test_workers_change_nothing(run):
    here = list(transcripts_at(run, Policy(), POSITIONS, 1))
    assert [each.position for each in here] == POSITIONS
    assert list(transcripts_at(run, Policy(), POSITIONS, 2)) == here


@pytest.mark.parametrize(("limit", "value"), [("_MOST_WITH_FIXES", 1), ("_BYTES_WITH_FIXES", 10)])
def test_fixes_are_tried_for_the_first_conversations_alone(run, monkeypatch, limit, value):
    monkeypatch.setattr(transcripts, limit, value)
    views = [json.loads(each.text) for each in transcripts_at(run, Policy(), [7, 3], 1)]
    assert ["untried" in view for view in views] == [False, True]
    assert ["ok_when" in str(view["findings"]) for view in views] == [True, False]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_damaged_conversation_is_named(run, workers):
    path = run.path / TRAJECTORIES
    path.write_bytes(b"!" + path.read_bytes()[1:])
    with pytest.raises(RunError, match="line 1:"):
        list(transcripts_at(run, Policy(), POSITIONS, workers))
