import json

import pytest

from keptword.core.errors import RunError
from keptword.policy.storage import restore_policy


@pytest.mark.parametrize(
    ("schema", "remedy"),
    [
        ("keptword.policy/99", "Upgrade keptword"),
        ("keptword.policy/0", "Open it with the version that wrote it"),
        ("keptword.policy/next", "keptword does not know"),
        ("keptword.gate/99", "keptword does not know"),
        (None, "keptword does not know"),
    ],
)
def test_only_a_newer_policy_asks_for_an_upgrade(schema, remedy):
    with pytest.raises(RunError) as refusal:
        restore_policy(json.dumps({"schema": schema}).encode())
    assert refusal.value.remedy.startswith(remedy)
