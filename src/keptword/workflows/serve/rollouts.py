"""Feeds and looks at every rollout in a server's folder, whenever it was started."""

from collections.abc import Callable
from pathlib import Path

from keptword.core.errors import KeptwordError
from keptword.core.report import Report
from keptword.policy.model import Policy
from keptword.release.rollout.record import RECORD, Record, read_record
from keptword.workflows.rollout.running import Rollout


class Rollouts:
    """One that cannot be used is left alone, with the reason in `troubles`, and so goes stale."""

    def __init__(self, folder: Path, policy: Policy) -> None:
        self.troubles: dict[str, str] = {}
        self._folder, self._policy = folder, policy
        self._running: dict[str, Rollout] = {}

    def discover(self) -> bool:
        """Whether there is a new one."""
        known = self._running
        self._running = {
            name: known.get(name) or Rollout(self._folder / name, self._policy)
            for name in rollout_names(self._folder)
        }
        return not self._running.keys() <= known.keys()

    def add(self, reports: list[Report], now: float) -> dict[str, Record]:
        """Adding the same reports again changes nothing."""
        return self._each(lambda rollout: rollout.add(reports, now))

    def look(self, now: float, unreadable: int) -> dict[str, Record]:
        def look(rollout: Rollout) -> Record:
            record = read_record(rollout.folder)
            is_over = record.latest.stage in ("full", "rolled_back")
            return record if is_over else rollout.look(now, unreadable)

        return self._each(look)

    def _each(self, step: Callable[[Rollout], Record]) -> dict[str, Record]:
        records, troubles = {}, {}
        for name, rollout in self._running.items():
            try:
                records[name] = step(rollout)
            except KeptwordError as error:
                troubles[name] = f"The rollout {name} is not being watched: {error}"
        self.troubles = troubles
        return records


def rollout_names(folder: Path) -> list[str]:
    return sorted(path.parent.name for path in folder.glob(f"[!.]*/{RECORD}"))
