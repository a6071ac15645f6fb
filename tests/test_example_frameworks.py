import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PACKAGES = {"openai_agents": "agents", "langchain": "langchain", "pydantic_ai": "pydantic_ai"}


@pytest.mark.parametrize("framework", PACKAGES)
def test_an_agents_own_tools_meet_the_sandbox(keptword, tmp_path, framework):
    if find_spec(PACKAGES[framework]) is None:
        pytest.skip(f"{PACKAGES[framework]} is not installed")
    suite = tmp_path / "suite.yaml"
    keptword("case", EXAMPLES / "logs", "shop-01", "shop-02", "--out", suite, check=True)
    with suite.open("a") as file:
        file.write("  - {id: unrecorded, like: shop-02, results: [], reaches: []}\n")
    done = keptword(
        *("run", suite, "--agent", f"with_{framework}:reply", "--out", tmp_path / "run", "--json"),
        cwd=EXAMPLES / "frameworks",
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    result = json.loads(done.stdout)
    assert result["summary"]["recommendations"] == {"accept": 5, "review": 1, "reject": 0}
    (unknown,) = result["unknowns"]
    assert unknown.startswith("the log has no result for this call of get_order")
    assert "Traceback" not in done.stderr
