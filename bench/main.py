"""Run the named benchmark suites, or all of them, and print a table for each."""

import sys
from collections.abc import Callable

import check_attrition
import suite_cases
import suite_learners
import suite_review
import suite_scale
import suite_studies
import suite_workflow

SUITES: dict[str, Callable[[], None]] = {
    "forest": suite_learners.forest,
    "boost": suite_learners.boost,
    "linear": suite_learners.linear,
    "balanced": suite_studies.balanced,
    "default": suite_studies.default,
    "paper": suite_studies.paper,
    "workflow": suite_workflow.workflow,
    "cases": suite_cases.emergency,
    "cases-tuning": suite_cases.tuning,
    "anaphylaxis": suite_cases.anaphylaxis,
    "attrition": check_attrition.attrition,
    "read": suite_scale.read,
    "rules": suite_scale.rules,
    "coverage": suite_review.coverage,
}

names = sys.argv[1:] or list(SUITES)
if unknown := set(names) - set(SUITES):
    raise SystemExit(f"No suite {', '.join(sorted(unknown))}. The suites: {', '.join(SUITES)}.")
for name in names:
    print(f"\n## {name}\n\n| work | claimml | peers | ratio | target | beside it |\n| --- | --- | --- | --- | --- | --- |", flush=True)
    SUITES[name]()
