"""Writes data as YAML that is easy to edit, and in which a log's text stays text."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

_PLAIN = re.compile(r"[A-Za-z](?:[\w ./@'-]*[\w./@'])?", re.ASCII)
_NO_FOLDING = 1 << 30


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        lines = text.split("\n")
        is_block = len(lines) > 1 and text == text.strip() and all(map(_fits_a_block, lines))
        style = "|" if is_block else None if _PLAIN.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)


def yaml_text(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = None
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.allow_unicode = True
    yaml.width = _NO_FOLDING
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()


def _fits_a_block(line: str) -> bool:
    return line.isprintable() and not line.endswith(" ")
