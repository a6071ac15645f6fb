"""The Rich console for commands that print tables. Nothing in a log can steer it."""

import shutil
import sys
from collections.abc import Collection, Iterable
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text
from rich.theme import Theme

from keptword.core.text import clean

_PIPED_WIDTH = 110
_THEME = Theme(
    {
        "pass": "green",
        "fail": "bold red",
        "uncertain": "yellow",
        "unchecked": "cyan",
        "muted": "dim",
        "heading": "bold",
    }
)


class _SafeConsole(Console):
    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(self._shown(segment.text), segment.style)

    def render_str(self, text: str, **options: Any) -> Text:
        """Strings are cleaned before they are measured, so that columns fit them."""
        return super().render_str(clean(text), **options)

    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here says that the agent was rejected."""
        raise BrokenPipeError

    def _shown(self, text: str) -> str:
        return clean(text).encode(self.encoding, "replace").decode(self.encoding)


def safe_console(stderr: bool = False) -> Console:
    """A console that takes no markup from strings and spells out control characters."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    return _SafeConsole(
        stderr=stderr, width=width, theme=_THEME, markup=False, emoji=False, highlight=False
    )


def plain_table(*headers: str, numeric: Collection[str] = ()) -> Table:
    """A table with no rules, which reads the same in a terminal and in a CI log."""
    columns = [
        Column(header, justify="right" if header in numeric else "left", overflow="fold")
        for header in headers
    ]
    return Table(*columns, box=None, pad_edge=False, header_style="heading")


def print_trimmed(console: Console, renderable: RenderableType) -> None:
    """Print without the spaces that pad table cells, which clutter logs and pasted output."""
    for segments in console.render_lines(renderable, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)
