"""Reading and rules on millions of simulated records, against polars, on all cores."""

import json
import sys
from pathlib import Path

from common import CLAIMML, WORK, compare, run


def simulated(name: str, *arguments: object) -> Path:
    if not (WORK / name).exists():
        run(CLAIMML, "simulate", "--quiet", "--out", WORK / name, *arguments)
    return WORK / name


def read() -> None:
    for name, form in (
        ("events.csv", "events"),
        ("wide.csv", "wide"),
        ("core.asc", "nis"),
        ("events.parquet", "events"),
        ("wide.parquet", "wide"),
    ):
        file = simulated(name, "--patients=8000000", f"--format={form}")
        # The first run brings the file into memory for both.
        ours, theirs = (
            min((run(*command, file) for _ in range(2)), key=lambda finished: finished.seconds)
            for command in ([WORK / "matrix"], [sys.executable, "-m", "peers.matrix"])
        )
        note = f"flags {json.loads(ours.output)['flags']:,} and {json.loads(theirs.output)['flags']:,}"
        compare(f"{name} to matrix", ours.seconds, {"polars and scipy": theirs.seconds}, 2, note=note)
        compare(f"{name}, peak memory", ours.megabytes / 1024, {"polars and scipy": theirs.megabytes / 1024}, 3, "GB")


def rules() -> None:
    file = simulated("claims.parquet", "--longitudinal", "--patients=950000")
    ours, theirs = (json.loads(run(*command, file).output) for command in ([WORK / "rules"], [sys.executable, "-m", "peers.rules"]))
    note = f"{ours['events']:,} events; the results {'agree' if ours['checksum'] == theirs['checksum'] else 'DIFFER'}"
    compare("one inpatient or two outpatient claims", ours["seconds"], {"polars": theirs["seconds"]}, 2, note=note)
