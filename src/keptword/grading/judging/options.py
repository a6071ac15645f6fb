"""What the user chose about the judge and about spending. Quick to import."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from keptword.llm.models import Model
from keptword.llm.prices import Limits


class Selection(Struct, frozen=True):
    """Those in which code has a doubt, and a `share` of the others."""

    doubtful: bool = False
    share: float = 0.0


class JudgeOptions(Struct, frozen=True, kw_only=True):
    """With no `model` there is no judge; the limits still hold for other models of a run.

    With no `selection`, every conversation is judged.
    """

    model: Model | None = None
    max_output_tokens: int = 2000
    qualifications: tuple[Path, ...] = ()
    reuse: tuple[Path, ...] = ()
    limits: Limits = Limits()
    concurrency: int = 4
    timeout: float = 60.0
    retries: int = 2
    dry_run: bool = False
    selection: Selection | None = None

    def reusing_runs_among(self, paths: Iterable[str]) -> "JudgeOptions":
        """A judged run that is given as input is being regraded, and has paid for its replies."""
        if self.model is None:
            return self
        from keptword.llm.ledger_store import has_ledger

        return replace(self, reuse=(*self.reuse, *filter(has_ledger, map(Path, paths))))
