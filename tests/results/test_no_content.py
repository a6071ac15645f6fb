import re
from pathlib import Path

import msgspec
import pytest

from keptword.results.no_content import without_content
from support.conversations import agent, trajectory
from support.reports import finding, graded

EXAMPLES = Path(__file__).parents[2] / "examples/logs"
LOG_VALUES = re.compile(r"A-\d{4}|BK-\d{4}|example\.com|[$€]\d|card_expired|store credit|>>>")


def test_every_field_that_can_hold_a_value_is_dropped_and_the_verdicts_stay():
    conversation = trajectory(agent("PRIVATE"), metadata={"user": "PRIVATE"}, error="PRIVATE")
    texts = dict.fromkeys(("quote", "detail", "subject"), "PRIVATE")
    _, report = graded(conversation, finding("wrong-id", turn=1, **texts))
    bare = without_content(report)
    assert b"PRIVATE" not in msgspec.json.encode(bare)
    assert bare.error is not None
    assert bare.critical_failures == ["factual_reliability"]
    [evidence] = bare.dimension("factual_reliability").evidence
    assert (evidence.check, evidence.turn) == ("wrong-id", 1)


@pytest.mark.parametrize("mode", [[], ["--json"]])
def test_verify_publishes_no_value_from_the_logs(keptword, tmp_path, mode):
    def published(*flags):
        junit = tmp_path / "junit.xml"
        result = keptword("verify", EXAMPLES, "--junit", junit, *mode, *flags)
        assert result.returncode == 1
        return result.stdout + result.stderr, junit.read_text(encoding="utf-8")

    assert all(LOG_VALUES.search(text) for text in published())
    assert [LOG_VALUES.findall(text) for text in published("--no-content")] == [[], []]
