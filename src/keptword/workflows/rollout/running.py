"""Feeds conversations to a rollout, and takes its steps. Times are seconds since 1970."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from keptword.core.errors import RunError
from keptword.core.hashing import hash_bytes, hash_file
from keptword.core.report import Report
from keptword.core.version import VERSION
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.release.deciding import Arm
from keptword.release.decision import Decision, Grading, Origin
from keptword.release.outcomes import ARMS, ArmName, Outcome, outcome_of
from keptword.release.rollout import staging
from keptword.release.rollout.plan import RolloutPlan
from keptword.release.rollout.record import (
    RECORD,
    Record,
    Step,
    read_record,
    without_ids,
    write_record,
)
from keptword.release.unpaired import decide_unpaired
from keptword.runs.lock import FolderLock
from keptword.workflows.compare.comparison import watched_under
from keptword.workflows.rollout.evidence import (
    Entry,
    StageEvidence,
    entries_of_customer,
    entry_of,
    remove_entries,
)

_BATCH = 1000
_CLOCK_SKEW_SECONDS = 300
_LOCK_WAIT_SECONDS = 60
_CASES_KEPT = 20


class Rollout:
    """Each call locks the folder and reads it anew, so several processes may share one.

    `policy` and `judge` are those that graded the reports, the judge as a run's manifest has it.
    One object is not safe to use from two threads at a time.
    """

    def __init__(
        self, folder: Path, policy: Policy | None = None, judge: dict[str, Any] | None = None
    ) -> None:
        self.folder = folder
        self._policy, self._judge = policy or Policy(), judge
        self._evidence: StageEvidence | None = None
        self._skipped: Counter[str] = Counter()

    def start(self, plan: RolloutPlan, now: float) -> Record:
        """Starting the same plan again changes nothing."""
        watched_under(plan.gate, self._policy, self._judge)
        is_taken = self.folder.is_file() or any(self.folder.glob("[!.]*"))
        if is_taken and not (self.folder / RECORD).exists():
            remedy = "Name a new or empty folder."
            raise RunError("is in use, and holds no rollout", str(self.folder), remedy)
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._locked():
            if not (self.folder / RECORD).exists():
                write_record(self.folder, staging.started(plan, now))
            record = read_record(self.folder)
        if record.plan != plan:
            remedy = "A plan is fixed once it has started. Name a new folder."
            raise RunError("holds a rollout with another plan", str(self.folder), remedy)
        return record

    def add(self, reports: Iterable[Report], now: float) -> Record:
        """Stores their outcomes, and rolls back at once on a hard violation. It never widens."""
        record, rest = read_record(self.folder), iter(reports)
        while batch := list(islice(rest, _BATCH)):
            with self._locked():
                record = self._add_batch(read_record(self.folder), batch, now)
        return record

    def look(self, now: float, unreadable: int = 0) -> Record:
        """Takes one step on all that the stage has gathered. Any `unreadable` input holds it."""
        with self._locked():
            record = read_record(self.folder)
            step = staging.next_step(record, self._look(record, now, unreadable))
            step.skipped, self._skipped = dict(self._skipped), Counter()
            return self._take(record, step)

    def resume(self, now: float) -> Record:
        with self._locked():
            record = read_record(self.folder)
            return self._take(record, staging.resumed(record, now))

    def roll_back(self, reason: str, now: float) -> Record:
        with self._locked():
            return self._roll_back(read_record(self.folder), f"Rolled back by hand: {reason}", now)

    def forget(self, customer: str, conversations: Collection[str]) -> int:
        """Erases a customer's outcomes, and the ids of these conversations from the steps.

        Returns how many outcomes there were. The steps that were taken on them stand.
        """
        with self._locked():
            record = read_record(self.folder)
            own = entries_of_customer(self.folder, customer, conversations)
            named = {*conversations, *(entry.outcome.case_id for entry in own)}
            write_record(self.folder, without_ids(record, named))
            remove_entries(self.folder, {entry.key for entry in own})
            self._evidence = None
        return len({entry.key for entry in own})

    def _add_batch(self, record: Record, reports: list[Report], now: float) -> Record:
        plan = record.plan
        entries: dict[str, Outcome] = {}
        evidence = None if staging.is_final(record) else self._evidence_of(record)
        began = record.changes[-1].at.timestamp()
        for report in reports:
            outcome = outcome_of(report, plan.gate.metric)
            arm = _arm_of(outcome, plan)
            # A violation needs no time and no freshness: it shows what the release can do.
            if arm == "candidate" and (checks := staging.violations(outcome, plan)):
                reason = f"Conversation {report.trajectory_id} fails {', '.join(checks)}"
                return self._roll_back(record, f"{reason}, which must never happen.", now)
            if arm is None:
                self._skipped[f"of another {plan.by}, or of none"] += 1
            elif evidence:
                entry = entry_of(report, outcome, arm, plan)
                known = entries.get(entry.key) or evidence.outcomes.get(entry.key)
                if why := _why_skipped(entry, known, evidence, began, now):
                    self._skipped[why] += 1
                else:
                    entries[entry.key] = entry.outcome
        if record.latest.stage != "rolled_back":
            # Graded without a rule that must never fail, these would count as having kept it.
            watched_under(plan.gate, self._policy, self._judge)
        if evidence:
            evidence.append([Entry(key=key, outcome=item) for key, item in entries.items()])
        return record

    def _look(self, record: Record, now: float, unreadable: int) -> staging.Look:
        if staging.is_final(record):
            return staging.Look(now, None, {})
        # A look under a policy that cannot feed the rollout must not keep it fresh.
        watched_under(record.plan.gate, self._policy, self._judge)
        evidence = self._evidence_of(record)
        arms = {name: outcomes for name in ARMS if (outcomes := evidence.arm(name))}
        newest = {name: max(item.time or 0 for item in arm) for name, arm in arms.items()}
        decision = self._decide(record, evidence, unreadable) if len(arms) == len(ARMS) else None
        return staging.Look(now, decision, newest)

    def _decide(self, record: Record, evidence: StageEvidence, unreadable: int) -> Decision:
        digest, gate = hash_file(evidence.path), record.plan.gate
        source = Origin(path="the traffic", kind="log", hash=digest, unreadable=unreadable)
        policy_hash = hash_bytes(store_policy(self._policy))
        decision = decide_unpaired(
            Arm(source, evidence.arm("baseline")),
            Arm(source, evidence.arm("candidate")),
            gate,
            watched=watched_under(gate, self._policy, self._judge),
            grading=Grading(verifier_version=VERSION, policy_hash=policy_hash, judge=self._judge),
            mirrored=record.latest.share == 0,
        )
        for limit in decision.limits:
            limit.cases = limit.cases[:_CASES_KEPT]
        return decision

    def _evidence_of(self, record: Record) -> StageEvidence:
        if self._evidence is None or self._evidence.number != len(record.changes):
            self._evidence = StageEvidence(self.folder, len(record.changes))
        self._evidence.catch_up()
        return self._evidence

    def _roll_back(self, record: Record, reason: str, now: float) -> Record:
        if record.latest.stage == "rolled_back":
            return record
        return self._take(record, staging.rolled_back(now, [reason]))

    def _take(self, record: Record, step: Step) -> Record:
        """A clock that is set back must not reopen a time whose evidence is spent."""
        step.at = max(step.at, record.latest.at)
        record = record.with_step(step)
        write_record(self.folder, record)
        if step.action != "hold":
            self._evidence = None
        return record

    def _locked(self) -> FolderLock:
        if not self.folder.is_dir():
            read_record(self.folder)  # Raises, saying how to start one.
        return FolderLock(self.folder, _LOCK_WAIT_SECONDS)


def _arm_of(outcome: Outcome, plan: RolloutPlan) -> ArmName | None:
    if (plan.by, plan.candidate) in outcome.fields:
        return "candidate"
    return "baseline" if (plan.by, plan.baseline) in outcome.fields else None


def _why_skipped(
    entry: Entry, known: Outcome | None, evidence: StageEvidence, began: float, now: float
) -> str | None:
    """A copy with the same time and another outcome was graded anew, and replaces the first."""
    time = entry.outcome.time
    if time is None:
        return "without a clear timestamp"
    if time < began:
        return "from before this stage"
    if time > now + _CLOCK_SKEW_SECONDS:
        return "dated in the future"
    if entry.key in evidence.spent or (known and (known.time != time or known == entry.outcome)):
        return "already counted"
    return None
