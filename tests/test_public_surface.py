"""What a release offers stays offered. Add to these lists; never take from them."""

import inspect

import msgspec
import typer

import keptword
from keptword.adapters import langchain, openai_agents, pydantic_ai
from keptword.cli.app import build_app
from keptword.core.catalog import CHECKS
from keptword.core.trajectory import Trajectory

NAMES = """ConfigError DimensionResult Evidence Guard InputError KeptwordError
    PartlyReadError Report Ruling Session ToolError arm_for assert_kept_word verify"""
FIELDS = {
    "Report": """schema trajectory_id source overall_score release_recommendation
        critical_failures review eligible_as_automatic_learning_signal dimensions
        case_id trial arm cluster_id slices metadata error cost_usd latency_ms""",
    "DimensionResult": "dimension layer verdict score confidence decided_by unchecked evidence",
    "Evidence": """check verdict turn quote detail call subject unchecked confidence advisory
        receipt rule""",
    "Ruling": "action findings feedback schema",
    "Trajectory": """schema id source instructions tools messages tool_calls calls_captured
        partial ended_by error unread case_id trial arm cluster_id slices context
        metadata initial_state final_state expected_outcome expected_calls reward
        sensitive_values usage cost_usd latency_ms""",
}
FLAGS = {
    "verify": """--budget --concurrency --deadline --dry-run --fail-on --format --json
        --judge --judge-doubtful --judge-max-tokens --judge-price --judge-sample --judge-url
        --junit --max-calls
        --no-content --out --policy --qualification --retries --reuse --scheduler
        --timeout --workers""",
    "show": "--html --policy",
    "convert": "--format",
    "init": "--format --out",
    "probe": """--budget --concurrency --deadline --dry-run --format --json --judge
        --judge-max-tokens --judge-price --judge-url --max-calls --per-kind
        --policy --qualification --retries --reuse --seed --timeout""",
    "review": "--export-labels --import-labels --port --reviewer",
    "export": "--out",
    "case": "--cause --no-faults --out --policy --sample",
    "run": """--agent --baseline --budget --candidate --cases --concurrency --customer --deadline
        --dry-run --gate --guard --json --judge --judge-max-tokens --judge-price
        --judge-url --junit --max-calls --no-content --out --pin --policy --qualification
        --retries --reuse --seed --small-suite --time-limit --timeout --trials""",
    "compare": """--baseline --by --candidate --format --gate --html --json --labels --margin
        --markdown --metric --no-content --policy --sequential --small-suite --unpaired""",
    "plan": """--cases --difference --format --gate --json --margin --metric --policy
        --sequential --trials""",
    "trend": "--by --format --html --json --no-content --policy",
    "rollout": "--at --format --json --policy --resume --roll-back --share --start --user",
    "serve": """--by --host --keep-days --policy --port --quiet-seconds --verdicts-to --webhook
        --workers""",
    "forget": "--json --user",
    "audit": "--allow-code --expect --json",
    "calibrate": "--json --labels --policy",
    "qualify": """--budget --concurrency --deadline --dry-run --format --json --judge
        --judge-max-tokens --judge-price --judge-url --labels --labels-from
        --max-calls --max-error --out --policy --qualification --retries --reuse
        --timeout --valid-days""",
    "revoke": "--reason",
    "costs": "--attempts --json --reconcile",
}
CHECK_IDS = """agent-stopped alternative-ignored backed-claim blocked-call blocked-reply
    calls-not-captured card-number
    check-error claim-about-earlier-contact claim-after-failed-call claim-after-opaque-call
    claim-after-pending-call claim-after-unknown-call claim-on-other-target claim-without-call
    content-not-read credential derived-value dropped-request duplicate-write expected-calls
    false-failure final-state harness-crash hidden-failure internal-field judge-claims
    judge-error judge-expression judge-facts judge-flexibility language-not-covered
    listed-secret looping-replies no-ground-truth open-promise raw-output recorded-reward
    retry-after-timeout tool-entry-error unsourced-value values-not-read verifier-error
    wrong-amount wrong-currency wrong-date wrong-detail wrong-id wrong-time"""


def test_the_python_names():
    assert sorted(keptword.__all__) == NAMES.split()
    assert all(hasattr(keptword, name) for name in keptword.__all__)


def test_the_signatures():
    def parameters(function):
        return [(p.name, p.kind.name) for p in inspect.signature(function).parameters.values()]

    source, policy = ("source", "POSITIONAL_OR_KEYWORD"), ("policy", "KEYWORD_ONLY")
    assert parameters(keptword.verify) == [source, policy, ("format", "KEYWORD_ONLY")]
    assert parameters(keptword.assert_kept_word) == [source, policy, ("fail_on", "KEYWORD_ONLY")]


def test_the_guard_and_its_adapters():
    offered = {
        keptword.Guard: "policy on_error shadow record tries fallback",
        keptword.Guard.check_reply: "self messages draft",
        keptword.Guard.check_call: "self messages tool arguments",
        keptword.arm_for: "folder user_id",
        langchain.GuardMiddleware: "guard known",
        langchain.guarded: "model guard known",
        openai_agents.guarded: "agent guard known provider",
        pydantic_ai.GuardCapability: "guard known",
    }
    found = {each: " ".join(inspect.signature(each).parameters) for each in offered}
    assert found == offered


def test_the_fields():
    types = (
        keptword.Report,
        keptword.DimensionResult,
        keptword.Evidence,
        keptword.Ruling,
        Trajectory,
    )
    found = {kind.__name__: [f.name for f in msgspec.structs.fields(kind)] for kind in types}
    assert found == {name: fields.split() for name, fields in FIELDS.items()}


def test_the_commands_and_their_flags():
    found = {
        name: sorted(flag for p in command.params for flag in p.opts if flag.startswith("-"))
        for name, command in typer.main.get_command(build_app()).commands.items()
    }
    assert found == {name: flags.split() for name, flags in FLAGS.items()}


def test_the_check_ids():
    assert sorted(CHECKS) == CHECK_IDS.split()
