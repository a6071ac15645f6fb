"""The routes that take traffic in. None answers 200 before what it took is on the disk."""

import math
import shutil
from collections import Counter
from collections.abc import Callable

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from keptword.core.errors import InputError, KeptwordError, RunError
from keptword.server.access import Bodies, busy, unpacked
from keptword.workflows.serve.intake import Piece, pieces_of_export, pieces_of_log
from keptword.workflows.serve.keeper import Keeper

PROTOBUF = "application/x-protobuf"
MOST_OVERDUE = 20_000

_RESERVED_BYTES = 500_000_000
_RESERVED_SHARE = 0.05
_ERRORS_TOLD = 20
# Beyond this, a request would wait for longer than its sender does.
_MOST_QUEUED = 200


class Receiver:
    """`answers` counts requests by outcome, and `refusal` is when and why the last was refused."""

    def __init__(self, keeper: Keeper, bodies: Bodies) -> None:
        self.answers = Counter(dict.fromkeys(("taken", "deferred", "refused"), 0))
        self.refusal: tuple[float, str] | None = None
        self._keeper, self._bodies = keeper, bodies
        # Reading is Python, so a second thread would gain nothing and could hold 64 MB more.
        self._turns = anyio.CapacityLimiter(1)
        self._overdue, self._counted_at = 0, -math.inf

    async def export(self, request: Request) -> Response:
        def take(body: bytes) -> Response:
            kind = media_type(request)
            if kind not in (PROTOBUF, "application/json"):
                raise HTTPException(415, f"OTLP is sent as {PROTOBUF} or application/json.")
            try:
                pieces = pieces_of_export(body, is_json=kind != PROTOBUF)
            except InputError:
                self._keeper.tally.add_unreadable(1, self._keeper.clock())
                raise
            self._keep(pieces)
            return Response(media_type=PROTOBUF) if kind == PROTOBUF else JSONResponse({})

        return await self._receive(request, take)

    async def conversations(self, request: Request) -> Response:
        def take(body: bytes) -> Response:
            pieces, errors = pieces_of_log(body, request.query_params.get("format"))
            self._keeper.tally.add_unreadable(len(errors), self._keeper.clock())
            if errors and not pieces:
                raise errors[0]
            new = self._keep(pieces)
            if errors:
                self.refusal = self._keeper.clock(), str(errors[0])
            told = [str(error) for error in errors[:_ERRORS_TOLD]]
            counts = {"new": new, "repeated": len(pieces) - new, "unreadable": len(errors)}
            return JSONResponse(counts | {"errors": told})

        return await self._receive(request, take)

    async def _receive(self, request: Request, take: Callable[[bytes], Response]) -> Response:
        def work(body: bytes) -> Response:
            self._require_room()
            return take(unpacked(body, request))

        try:
            async with self._bodies.of(request) as body:
                if self._turns.statistics().tasks_waiting >= _MOST_QUEUED:
                    raise busy("Too many requests are waiting.")
                response = await anyio.to_thread.run_sync(work, body, limiter=self._turns)
        except (RunError, OSError) as error:
            raise self._noted(busy(f"Nothing can be stored: {error}.")) from None
        except KeptwordError as error:
            raise self._noted(HTTPException(400, str(error))) from None
        except HTTPException as refusal:
            raise self._noted(refusal) from None
        self.answers["taken"] += 1
        return response

    def _noted(self, refusal: HTTPException) -> HTTPException:
        self.answers["deferred" if refusal.status_code == 503 else "refused"] += 1
        self.refusal = self._keeper.clock(), refusal.detail
        return refusal

    def _keep(self, pieces: list[Piece]) -> int:
        keeper = self._keeper
        return keeper.inbox.add(pieces, keeper.clock(), keeper.settings.quiet_seconds)

    def _require_room(self) -> None:
        """Some of the disk stays free, so that what has been taken can still be graded."""
        disk = shutil.disk_usage(self._keeper.folder.path)
        if disk.free < min(_RESERVED_BYTES, _RESERVED_SHARE * disk.total):
            raise busy("The disk is nearly full.")
        now = self._keeper.clock()
        if abs(now - self._counted_at) > 1:
            self._overdue, self._counted_at = self._keeper.inbox.count_due(now), now
        if self._overdue > MOST_OVERDUE:
            raise busy(f"Grading is {self._overdue:,} conversations behind.")


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def protobuf_status(message: str) -> bytes:
    """A `google.rpc.Status`, whose second field is its message, cut to a length of two bytes."""
    text = message.encode(errors="replace")[:2000].decode(errors="ignore").encode()
    return bytes([2 << 3 | 2, len(text) & 0x7F | 0x80, len(text) >> 7]) + text
