"""A tiny world, and ways to play one trial in it or to save it as a user's project."""

import sqlite3
import time
from dataclasses import dataclass, field
from textwrap import dedent

import msgspec

from keptword.checks.calls import with_readings
from keptword.sandbox.agents import AgentFunction
from keptword.sandbox.cases import Case, Limits
from keptword.sandbox.customers import ScriptedCustomer
from keptword.sandbox.suite import Suite
from keptword.sandbox.trial import Stage, Trial
from keptword.sandbox.world import ToolError, tools_of


@dataclass
class Till:
    """You take payments."""

    paid: list[int] = field(default_factory=list)

    def __post_init__(self):
        self._thread_bound = sqlite3.connect(":memory:")

    def pay(self, cents: int, note: str = "") -> dict:
        """Take a payment."""
        self._thread_bound.execute("select 1")
        if cents < 0:
            raise ToolError("the amount is negative")
        self.paid.append(cents)
        return {"paid": self.paid}

    async def get_total(self) -> int:
        return sum(self.paid)

    def get_broken(self):
        raise KeyError("oops")

    def get_stuck(self):
        time.sleep(5)


def case(**fields):
    return msgspec.convert({"id": "c", "customer": {"says": "Pay 5."}} | fields, Case)


def stage(customer=ScriptedCustomer, **limits):
    suite = Suite("till", None, None, Till, tools_of(Till), [])
    return Stage(suite, Limits(**limits), customer=customer)


def play(function, terms=None, **fields):
    """The trajectory of an agent function on one case, whose `fields` are as in a suite."""
    agent = AgentFunction("test:agent", function, "You take payments.")
    return with_readings(stage(**terms or {}).play(Trial(case(**fields)), agent.join))


WORLD_SOURCE = '''
    class Till:
        """You take payments."""

        def __init__(self, paid: int = 0):
            self.paid = paid

        def send_payment(self, cents: int) -> dict:
            """Take a payment."""
            self.paid += cents
            return {"paid": self.paid}
'''
AGENT_SOURCE = """
    def good(session):
        session.call("send_payment", cents=5)
        return "All right."
"""


def save_project(folder, agents=AGENT_SOURCE, cases=2, suite=""):
    """till.py, agents.py and suite.yaml, with cases c0, c1, ... that each expect 5 cents paid."""
    (folder / "till.py").write_text(dedent(WORLD_SOURCE))
    (folder / "agents.py").write_text(dedent(agents))
    listed = "".join(
        f"  - {{id: c{n}, customer: {{says: Pay 5 on bill {n}.}}, expected_outcome: {{paid: 5}}}}\n"
        for n in range(cases)
    )
    (folder / "suite.yaml").write_text(f"world: till:Till\ncases:\n{listed}{dedent(suite)}")
    return folder / "suite.yaml"
