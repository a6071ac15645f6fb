"""Has a model judge conversations that code has graded, under one ledger."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TypeVar

from keptword.core.report import Report
from keptword.core.trajectory import Trajectory
from keptword.grading.judging.cases import JudgeCase, chosen_case
from keptword.grading.judging.options import JudgeOptions
from keptword.grading.judging.settings import build_judge, check_reuse, judge_settings
from keptword.judge.answers import NoVerdict
from keptword.judge.criteria import REVISION
from keptword.judge.judgments import Judgment, JudgmentLog, Receipt, qualifications_in
from keptword.judge.qualifications import standings
from keptword.llm.chat import CallError, Reply
from keptword.llm.client import Client, call_key
from keptword.llm.costs import Costs
from keptword.llm.ledger import Ledger
from keptword.policy.model import Policy

Graded = tuple[Trajectory, Report]
T = TypeVar("T")
R = TypeVar("R")

# Lets the other threads go on while one slow call holds up the output.
_QUEUED_PER_THREAD = 8
_GRACE_SECONDS = 3.0
_LOG = logging.getLogger("keptword")


class Judging:
    """Thread-safe. No fault of the model is raised: it becomes an unchecked `uncertain`.

    `errors` counts conversations by the cause of a missing verdict, of which `problems` has an
    example. `advisory` counts them by why a verdict did not count.
    """

    def __init__(
        self, options: JudgeOptions, policy: Policy, client: Client, folder: Path | None
    ) -> None:
        self.examiner = build_judge(options, policy)
        self.errors: Counter[str] = Counter()
        self.problems: dict[str, str] = {}
        self.advisory: Counter[str] = Counter()
        self._qualifications = options.qualifications
        self._selection = options.selection
        self._policy = policy
        self._client = client
        self._log = JudgmentLog(folder) if folder else None
        self._lock = threading.Lock()
        client.prepare(self.examiner.model)

    def costs(self) -> Costs:
        return self._client.ledger.costs()

    def judge(self, trajectory: Trajectory, report: Report) -> Report:
        return self.judge_together([(trajectory, report)])[0]

    def judge_together(self, graded: Sequence[Graded]) -> list[Report]:
        """The budget is granted to all or to none, so that one arm cannot starve the other."""
        cases = [chosen_case(*pair, self._policy, self._selection) for pair in graded]
        judgments = iter(self.ask([case for case in cases if case]))
        return [
            case.judged(report, self._policy, next(judgments)) if case else report
            for case, (_, report) in zip(cases, graded, strict=True)
        ]

    def judge_stream(self, graded: Iterable[Graded]) -> Iterator[Graded]:
        return self.concurrently(lambda pair: (pair[0], self.judge(*pair)), graded)

    def ask(self, cases: Sequence[JudgeCase]) -> list[Judgment]:
        """A case with no criterion left to ask costs no call."""
        requests = [self.examiner.request(c.transcript, c.criteria) for c in cases if c.criteria]
        replies = zip(map(call_key, requests), self._client.chat_together(requests), strict=True)
        return [self._record(case, *(next(replies) if case.criteria else ())) for case in cases]

    def concurrently(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in the order of the items, of which only a few are held at a time."""
        waiting: deque[Future[R]] = deque()
        with ThreadPoolExecutor(self._client.concurrency) as pool:
            try:
                for item in items:
                    waiting.append(pool.submit(work, item))
                    if len(waiting) >= _QUEUED_PER_THREAD * self._client.concurrency:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
            except BaseException as error:
                self._wind_down(pool, isinstance(error, KeyboardInterrupt))
                raise

    def _wind_down(self, pool: ThreadPoolExecutor, announced: bool) -> None:
        """A second Ctrl-C ends the wait."""
        try:
            self._client.cancel(_GRACE_SECONDS)
            if announced:
                _LOG.warning("waiting a moment for the calls in flight, to keep what they cost")
            pool.shutdown(cancel_futures=True)
        except KeyboardInterrupt:
            self._client.cancel()

    def _record(
        self, case: JudgeCase, call: str = "", reply: Reply | CallError | None = None
    ) -> Judgment:
        judgment = Judgment(
            conversation=case.key,
            trajectory_id=case.trajectory.id,
            revision=REVISION,
            standings=standings(
                self._qualifications,
                [criterion.id for criterion in self.examiner.criteria],
                self.examiner.configuration,
                case.scope,
                reply.model if isinstance(reply, Reply) else None,
            ),
        )
        if isinstance(reply, CallError):
            judgment.error = NoVerdict(reply.cause, reply.problem)
        elif reply:
            judgment.receipt = Receipt(
                message_hash=case.transcript.message_hash,
                evidence_hash=case.transcript.evidence_hash,
                configuration=self.examiner.configuration,
                served_model=reply.model,
                call=call,
                reply=reply.text,
                finish=reply.finish,
                qualifications=qualifications_in(judgment.standings),
            )
            judgment.receipt_id = judgment.receipt.id
        if self._log:
            self._log.append(judgment)
        self._count(case, judgment)
        return judgment

    def _count(self, case: JudgeCase, judgment: Judgment) -> None:
        answers = (answer for _, answer in case.answers(judgment))
        problems = {item.cause: item.problem for item in answers if isinstance(item, NoVerdict)}
        with self._lock:
            self.errors.update(problems.keys())
            self.problems |= problems
            self.advisory.update(_why_advisory(judgment))


def _why_advisory(judgment: Judgment) -> Iterator[str]:
    """A reason that holds for only some of the criteria names them."""
    standings = judgment.standings
    for reason in dict.fromkeys(s.advisory for s in standings.values() if s.advisory):
        names = [name for name, standing in standings.items() if standing.advisory == reason]
        yield reason if len(names) == len(standings) else f"on {', '.join(names)}, {reason}"


@contextmanager
def open_client(options: JudgeOptions, folder: Path | None) -> Iterator[Client]:
    """A client whose ledger is in the run `folder`, or in memory. Close it before the seal."""
    check_reuse(options)
    with Ledger(folder, options.limits) as ledger:
        client = Client(
            ledger,
            concurrency=options.concurrency,
            timeout=options.timeout,
            retries=options.retries,
            reuse=options.reuse,
        )
        with closing(client):
            yield client


@contextmanager
def open_judging(
    options: JudgeOptions, policy: Policy, folder: Path | None, client: Client | None = None
) -> Iterator[Judging | None]:
    """None when no judge is named. Pass a `client` to share its ledger with other models."""
    if options.model is None:
        yield None
        return
    judge_settings(options, policy)
    with ExitStack() as stack:
        client = client or stack.enter_context(open_client(options, folder))
        yield Judging(options, policy, client, folder)
