"""Cuts the body of a request into the pieces that the inbox keeps."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import islice

import msgspec
from msgspec import Struct

from keptword.core.errors import InputError
from keptword.core.trajectory import Source
from keptword.formats.circumstances import RELEASE
from keptword.formats.decoding import decode_json
from keptword.formats.files import LogFile
from keptword.formats.format import Format, Fragment, Fragmenter
from keptword.formats.layouts import file_records
from keptword.formats.otlp_layout import decode_otlp
from keptword.formats.readers import otel
from keptword.formats.reading import Batch, read_batch
from keptword.formats.records import Record, as_input_error
from keptword.formats.registry import detect, formats_named
from keptword.formats.traces.spans import holds_spans

VERDICT_EVENT = "gen_ai.evaluation.result"

_REQUEST = LogFile("the request", "")
_MOST_RECORDS = 50_000


class Piece(Struct, kw_only=True):
    """A `Fragment` of a `format`, or with no format a whole trajectory. `data` is its JSON.

    `digest` is the same when it is sent again. `group` is a hash too, so that it names nobody.
    """

    digest: bytes
    group: bytes
    data: bytes
    format: str | None = None
    conversation: str | None = None
    time: float = 0.0
    noise: bool = False


def pieces_of_export(body: bytes, *, is_json: bool) -> list[Piece]:
    """For an OTLP export of spans or logs."""
    try:
        export = decode_json(body) if is_json else decode_otlp(body)
        if not isinstance(export, dict) or (export and not holds_spans(export)):
            raise InputError("this is no OTLP export", remedy="Post logs to /v1/conversations.")
        return list(_Cutter(b"").pieces(otel.FORMAT, otel.fragments(export)))
    except Exception as error:
        raise as_input_error(error) from None


def pieces_of_log(body: bytes, format: str | None) -> tuple[list[Piece], list[InputError]]:
    """For anything that `verify` reads. A record that cannot be read costs no other."""
    formats_named(format)
    records = list(islice(file_records(_REQUEST, format, body), _MOST_RECORDS + 1))
    if len(records) > _MOST_RECORDS:
        raise InputError(f"it has over {_MOST_RECORDS:,} records", remedy="Send them in parts.")
    cutter, pieces, errors = _Cutter(digest_of(body)), [], []
    for record in records:
        found = record if isinstance(record, InputError) else cutter.read(record, format)
        if isinstance(found, InputError):
            errors.append(found)
        else:
            pieces += found
    return pieces, errors


def digest_of(*parts: object) -> bytes:
    return blake2b(msgspec.msgpack.encode(parts), digest_size=16).digest()


class _Cutter:
    """What has no id of its own is known by its request, and so counts once if that is repeated."""

    def __init__(self, request: bytes) -> None:
        self._request = request
        self._fragmenters: dict[str, Fragmenter] = {}
        self._alike: Counter[bytes] = Counter()

    def read(self, record: Record, format: str | None) -> list[Piece] | InputError:
        try:
            value = record.decode()
            found = detect(value, format) if isinstance(value, dict) else None
            if found is None or found.joining is None:
                return self._whole(record, format)
            fragmenter = self._fragmenters.setdefault(found.name, found.joining.fragmenter())
            return list(self.pieces(found, fragmenter(value)))
        except Exception as error:
            return record.locate(as_input_error(error))

    def pieces(self, format: Format, fragments: Iterable[Fragment]) -> Iterator[Piece]:
        for fragment in fragments:
            if _is_a_verdict(fragment):
                continue
            data = msgspec.json.encode(fragment.data)
            # A trace has the same id in every request. Other groups are numbered within one.
            group = digest_of(format.name, format.is_trace or self._request, fragment.group)
            digest = digest_of(format.name, fragment.conversation or group, data)
            if not format.is_trace:
                # A customer may say "yes" twice.
                self._alike[digest] += 1
                digest = digest_of(digest, self._alike[digest])
            yield Piece(
                digest=digest,
                group=group,
                data=data,
                format=format.name,
                conversation=fragment.conversation,
                time=fragment.time,
                noise=fragment.noise,
            )

    def _whole(self, record: Record, format: str | None) -> list[Piece] | InputError:
        [log] = read_batch(Batch([record], format))
        if isinstance(log, InputError):
            return log
        if log.id == record.default_id:
            log.id, group = "", digest_of(self._request, record.index)
        else:
            # A shadow release answers copies of the same conversations.
            about = [log.metadata.get(field) for field in (RELEASE, "user_id")]
            group = digest_of(msgspec.json.encode([log.id, log.case_id, log.arm, log.trial, about]))
        log.source = Source()
        data = msgspec.json.encode(log)
        return [Piece(digest=digest_of(group, data), group=group, data=data)]


def _is_a_verdict(fragment: Fragment) -> bool:
    """A collector may send our own verdicts back, and each would call for another."""
    match fragment.data:
        case {"events": [{"name": name}]}:
            return name == VERDICT_EVENT and "name" not in fragment.data
    return False
