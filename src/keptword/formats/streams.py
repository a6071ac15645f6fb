"""Opens a file as a stream of UTF-8, however it was compressed or encoded."""

import codecs
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from keptword.core.errors import InputError
from keptword.formats import limits
from keptword.formats.files import STDIN

Chunks = Iterator[bytes]

CHUNK_BYTES = limits.MEGABYTE
ZIP_MAGIC = b"PK\x03\x04"

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = zlib.MAX_WBITS | 16
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FILE_TYPES = {
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh9": "compressed with bzip2",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"SQLite format": "an SQLite database",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
}


@contextmanager
def open_binary(location: str) -> Iterator[IO[bytes]]:
    """Errors of the system, in opening or in reading, come out as `InputError`."""
    try:
        if location == STDIN:
            yield sys.stdin.buffer
        else:
            with Path(location).open("rb") as file:
                yield file
    except FileNotFoundError:
        raise InputError("there is no such file or folder") from None
    except IsADirectoryError:
        remedy = "Logs end in .json, .jsonl, .ndjson, .csv, .eval, .pb, .log, .gz."
        raise InputError("the folder holds no logs", remedy=remedy) from None
    except OSError as error:
        raise InputError(f"cannot be read: {(error.strerror or str(error)).lower()}") from None


def chunks_of(file: IO[bytes]) -> Chunks:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, and all the chunks still."""
    head = next(chunks, b"")
    return head, chain([head] if head else [], chunks)


def as_utf8(chunks: Chunks) -> Chunks:
    """Undoes gzip, UTF-16 and UTF-32, and drops a byte order mark. No chunk is empty."""
    head, chunks = peek(chunks)
    if head.startswith(_GZIP_MAGIC):
        head, chunks = peek(_guarded(_gunzip(chunks)))
    for magic, kind in _OTHER_FILE_TYPES.items():
        if head.startswith(magic):
            raise InputError(f"the file is {kind}", remedy="Save it as JSON or CSV, or gzip that.")
    if encoding := _wide_encoding(head):
        texts = codecs.iterdecode(chunks, encoding, "replace")
        return (text.encode() for text in texts)
    first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    return chain([first] if first else [], chunks)


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    if head[1:4:2] == b"\0\0" and 0 not in head[:4:2]:
        return "utf-16-le"
    return "utf-16-be" if head[:4:2] == b"\0\0" and 0 not in head[1:4:2] else None


def _guarded(pieces: Iterator[tuple[bytes, int]]) -> Chunks:
    """Holds data back while it expands too fast, so that a bomb is refused before it is read."""
    held: list[bytes] = []
    given = 0
    for data, taken in pieces:
        held.append(data)
        given += len(data)
        check_expansion(given, taken)
        if given <= taken * limits.MAX_EXPANSION:
            yield from held
            held.clear()
    yield from held


def _gunzip(chunks: Chunks) -> Iterator[tuple[bytes, int]]:
    """Each piece, with the compressed bytes used so far.

    Unlike the gzip module, this hands over all that precedes the end of a file cut short.
    """
    inflater = zlib.decompressobj(_GZIP_WINDOW)
    taken = 0
    for pending in chunks:
        taken += len(pending)
        while pending := pending.lstrip(b"\0") if inflater.eof else pending:
            if inflater.eof:
                inflater = zlib.decompressobj(_GZIP_WINDOW)
            try:
                data = inflater.decompress(pending, CHUNK_BYTES)
            except zlib.error:
                raise InputError("the gzip data is damaged") from None
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if data:
                yield data, taken - len(pending)
    if not inflater.eof:
        raise InputError("the gzip data is cut short")


def check_expansion(decompressed: int, compressed: int) -> None:
    if decompressed > max(limits.EXPANSION_ALLOWANCE, compressed * limits.MAX_EXPANSION):
        raise limits.expands_too_far()
