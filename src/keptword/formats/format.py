"""What a reader module declares about its format."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from keptword.core.trajectory import Trajectory
from keptword.formats.values import Json


class Fragment(Struct):
    """A piece of a conversation, such as a span or a row.

    Fragments of one `group` are joined, and so are groups that name one `conversation`. A group
    whose fragments name several takes the one with the earliest `time`, and a group whose
    fragments are all `noise` is dropped.
    """

    group: str
    data: Any
    conversation: str | None = None
    noise: bool = False
    time: float = 0.0


Fragmenter = Callable[[Json], Iterable[Fragment]]


class Joining(Struct):
    """For formats whose records are not whole conversations.

    `fragmenter` is called once for each reading, so what it returns may keep state. The format's
    `convert` is then given `{"conversation": id or None, "fragments": [data, ...]}`.
    """

    fragmenter: Callable[[], Fragmenter]
    across_files: bool = True


class Envelope(Struct):
    """For files that list conversations under `key`, and keep shared facts under `needs`.

    `annotator` is given those facts, and returns what gives each undecoded record its share.
    """

    key: str
    needs: tuple[str, ...]
    annotator: Callable[[Json], Callable[[bytes], Json]]


class Format(Struct):
    """`name` is unique; `--format` takes it, or one of the `dialects` that formats may share.

    What `convert` leaves of a record is searched for words and calls. `accounted` names the fields
    that need no search, since they are read whole as messages or are known to be something else:
    `name` at the top of the record, `*.name` at any depth, or `*`. A trace holds the input and
    output of all sorts of steps, so in one only the agent's messages and calls are looked for.
    """

    name: str
    recognises: Callable[[Json], bool]
    convert: Callable[[Json], Trajectory]
    dialects: tuple[str, ...] = ()
    joining: Joining | None = None
    envelope: Envelope | None = None
    accounted: tuple[str, ...] = ()
    is_trace: bool = False
