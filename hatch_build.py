"""Leaves out the two optional compiled packages on systems that no marker can describe.

Markers cannot tell Alpine from Debian, or a free-threaded Python from another. There
`pip install .` would stop at a missing wheel, though keptword works without both packages.
A wheel for other people must therefore be built on a system that has them.
"""

import platform
import sysconfig

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

_OPTIONAL = ("cel-expr-python", "google-re2")
_OLDEST_MACOS = 13


class WheelsOnly(MetadataHookInterface):
    def update(self, metadata):
        if not _has_wheels():
            wanted = metadata["dependencies"]
            metadata["dependencies"] = [line for line in wanted if not line.startswith(_OPTIONAL)]


def _has_wheels():
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return False
    if platform.system() == "Linux":
        return any(tag.startswith("manylinux_2_28_") for tag in platform_tags())
    if platform.system() == "Darwin":
        return any(tag.startswith(f"macosx_{_OLDEST_MACOS}_") for tag in platform_tags())
    return True
