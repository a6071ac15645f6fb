from keptword.checks.policies import open_policy
from support.serving import Station, verdicts_in
from support.traffic import refund

KILLING_CHECK = """
import os

def check(trajectory):
    if trajectory.id == "t2":
        os._exit(1)
"""


def test_a_conversation_that_kills_its_worker_is_kept_and_holds_up_no_other(tmp_path):
    (tmp_path / "kill.py").write_text(KILLING_CHECK)
    (tmp_path / "policy.yaml").write_text('custom: [{id: kill, function: "kill.py:check"}]')
    policy, folder = open_policy(tmp_path / "policy.yaml"), tmp_path / "served"
    with Station(folder, policy=policy, real_workers=True) as server:
        server.post(refund(1, 0), refund(2, 0))
        server.work()
        assert server.keeper.tally.unreadable == 1
    assert verdicts_in(folder) == [("served#2", "review"), ("t1", "accept")]
