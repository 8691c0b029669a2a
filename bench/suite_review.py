"""Simulated chart reviews: whether the intervals cover the truth, and what stratifying saves."""

import json
from pathlib import Path

from common import CLAIMML, WORK, check, data, run

CONDITIONS = {"diabetes": "E08*,E09*,E10*,E11*,E13*", "copd": "J43*,J44*", "heart-failure": "I50*,I110,I130,I132", "asthma": "J45*"}


def review_study(name: str, study: list[object], charts: Path, *flags: str) -> None:
    """Run a study with no chart, and review it 1,000 times in two waves of 100."""
    out = WORK / f"review-{name}"
    run(CLAIMML, "cases", *study, "--skip=maps,selection,grid", f"--out={out}", "--force", "--quiet")
    for r in json.loads(run(WORK / "coverage", *flags, out, charts).output)["results"]:
        if r["figure"] in ("ppv", "sensitivity"):
            note = f"truth {r['truth']:.3f}, bias {r['bias']:+.3f}, mean width {r['width']:.3f}"
            if r["random_charts"]:
                note += f"; as precise as {r['random_charts']:,.0f} random charts of the frame"
            check(f"{name}: coverage of the {r['figure']} of {r['classifier']}", r["coverage"], 0.93, note=note)


def coverage() -> None:
    train, test, charts = (data(f"tasks/emergency/{part}.csv.gz") for part in ("train", "test", "charts"))
    for name, codes in CONDITIONS.items():
        study: list[object] = [train, f"--test={test}", f"--code={name}=icd10cm:{codes}"]
        review_study(name, study, charts, f"-label={name}")
    claims, truth = WORK / "anaphylaxis.parquet", WORK / "anaphylaxis-truth.parquet"
    run(CLAIMML, "simulate", "--anaphylaxis", "--rate=0.001", "--patients=60000", f"--out={claims}", f"--truth={truth}", "--force")
    review_study("anaphylaxis", [claims, "--definition=anaphylaxis"], truth)
