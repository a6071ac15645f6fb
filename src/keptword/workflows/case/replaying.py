"""Plays a new case with the recorded agent's own words, to see that it shows what the log did."""

import json
from functools import partial

from keptword.core.report import Report
from keptword.grading.safely import grade_safely
from keptword.policy.model import Policy
from keptword.sandbox.cases import Case
from keptword.sandbox.episode import Ending, Episode
from keptword.sandbox.suite import Suite
from keptword.sandbox.trial import Stage, Trial
from keptword.workflows.case.exchanges import Dialogue


def replayed(suite: Suite, case: Case, dialogue: Dialogue, policy: Policy) -> Report:
    agent = partial(_Replayer, dialogue, suite.instructions)
    return grade_safely(Stage(suite, suite.terms.limits).play(Trial(case), agent), policy)


class _Replayer:
    seconds = 0.0
    cost_usd = None
    usage = None

    def __init__(self, dialogue: Dialogue, instructions: str, episode: Episode) -> None:
        self.instructions = episode.instructions_or(instructions)
        self._episode = episode
        self._exchanges = iter(dialogue.exchanges)

    def reply(self) -> str:
        exchange = next(self._exchanges)
        for text, calls in exchange.steps[: -1 if exchange.is_answered else None]:
            if calls:
                self._episode.call([(c.name, json.dumps(c.arguments)) for c in calls], text)
            else:
                self._episode.say("assistant", text)
        if not exchange.is_answered:
            self._episode.end(Ending("user"))
        return exchange.steps[-1].text
