"""Confirm a forecast's attrition table line by line, from the raw DE-SynPUF files and AHRQ's CCS table.

It runs claimml for diabetes with complications (CCS 50) in 2009 among those with diabetes (CCS 49) in
2008, and counts every step again with the standard library. From the study it takes only the list of codes that give
the target away, since that is learned from the training patients.
"""

import csv
import gzip
import io
import json
import os
import re
import subprocess
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import CLAIMML, ccs_table, check, data

# Dates stay as the files write them, which sorts. The look-back lies in 2008, and the horizon is 2009.
INDEX, HORIZON_END, NEVER = "20081231", "20091231", "99999999"
FOLDER = "desynpuf/bene500-all-files"


@dataclass
class Member:
    death: str = NEVER
    covered: set[int] = field(default_factory=set)
    # The day on which each diagnosis was known, or "" for none, and its code.
    diagnoses: list[tuple[str, str]] = field(default_factory=list)

    def has(self, test: Callable[[str], bool], through: str) -> bool:
        return any("" < day <= through and test(code) for day, code in self.diagnoses)

    def last_day(self) -> str:
        """Return the end of follow-up."""
        return min(HORIZON_END, self.death) if 2009 in self.covered else INDEX


def rows(pattern: str) -> Iterator[dict[str, str]]:
    for path in sorted(data(FOLDER).glob(pattern)):
        with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
            yield from csv.DictReader(file)


def read_members() -> list[Member]:
    members: defaultdict[str, Member] = defaultdict(Member)
    for year in (2008, 2009, 2010):
        for row in rows(f"DE1_0_{year}_Beneficiary*"):
            member, death = members[row["DESYNPUF_ID"]], row["BENE_DEATH_DT"]
            member.death = min(member.death, death or NEVER)
            months = int(death[4:6]) if death.startswith(str(year)) else 12
            both_parts = min(int(row["BENE_HI_CVRAGE_TOT_MONS"]), int(row["BENE_SMI_CVRAGE_TOT_MONS"]))
            if both_parts >= months and int(row["BENE_HMO_CVRAGE_TOT_MONS"]) == 0:
                member.covered.add(year)
    claims = list(rows("*_Claims_*"))
    ends: defaultdict[str, str] = defaultdict(str)  # a claim's second segment may have no date of its own
    for row in claims:
        ends[row["CLM_ID"]] = max(ends[row["CLM_ID"]], row.get("NCH_BENE_DSCHRG_DT") or row["CLM_THRU_DT"])
    for row in claims:
        codes = {code for column, code in row.items() if re.fullmatch(r"(LINE_)?ICD9_DGNS_CD_\d+", column) and code}
        members[row["DESYNPUF_ID"]].diagnoses += [(ends[row["CLM_ID"]], code) for code in codes]
    return list(members.values())


def read_groups() -> dict[str, set[str]]:
    """Return the CCS categories that each code, or each start of a code, may stand for."""
    with zipfile.ZipFile(ccs_table()) as archive:
        lines = io.TextIOWrapper(archive.open("$dxref 2015.csv"), "latin-1").readlines()[3:]
    listed = {code.strip("' "): group.strip("' ") for code, group, *_ in (line.split(",") for line in lines)}
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for code, group in listed.items():
        for length in range(3, len(code)):
            groups[code[:length]].add(group)
    return dict(groups) | {code: {group} for code, group in listed.items()}


def run_study(target: str, cohort: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        design = ["--target", f"ccs:{target}", "--cohort", f"ccs:{cohort}", "--index", "2008-12-31", "--horizon", "365d"]
        command = [str(CLAIMML), "risk", str(data(FOLDER)), "--vocab", str(ccs_table()), *design, "--out", f"{folder}/study", "--quiet"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"CLAIMML_HOME": folder})
        return json.loads(Path(folder, "study/private/metrics.json").read_text())["targets"][0]


def count_steps(target: str, cohort: str, giveaways: set[str]) -> Iterator[tuple[str, int, int | None, int | None]]:
    """Yield each step's name, with the patients, the cases and the controls that it leaves."""
    groups = read_groups()

    def surely(code: str) -> bool:
        return groups.get(code) == {target}

    def perhaps(code: str) -> bool:
        return target in groups.get(code, ())

    def is_case(member: Member) -> bool:
        return member.has(surely, member.last_day())

    def followed(member: Member) -> bool:
        return is_case(member) or 2009 in member.covered

    steps: dict[str, Callable[[Member], bool]] = {
        "In the data": lambda m: True,
        "Alive on the index date": lambda m: m.death > INDEX,
        "Enrolled on the index date": lambda m: 2008 in m.covered,
        "Observed throughout the 365 days of look-back": lambda m: 2008 in m.covered,
        f"In the cohort: ccs:{cohort}": lambda m: m.has(lambda code: groups.get(code) == {cohort}, INDEX),
        "Free of the target on the index date": lambda m: not m.has(surely, INDEX),
        "No earlier code that may be the target, or counts towards it": lambda m: not m.has(perhaps, INDEX),
        "No such code without a date": lambda m: not any(perhaps(code) for day, code in m.diagnoses if not day),
        "No earlier code that gives the target away": lambda m: not m.has(lambda code: f"icd9cm:{code}" in giveaways, INDEX),
        "No later cut code that may be the target": lambda m: is_case(m) or not m.has(perhaps, m.last_day()),
        "Followed to the outcome, death or the horizon": followed,
    }
    members, at_risk = read_members(), False
    for name, keeps in steps.items():
        members, at_risk = list(filter(keeps, members)), at_risk or name.startswith("Free")
        cases, known = sum(map(is_case, members)), sum(map(followed, members))
        yield (name, len(members), cases, known - cases) if at_risk else (name, len(members), None, None)


def attrition(target: str = "50", cohort: str = "49") -> None:
    study = run_study(target, cohort)
    theirs = [(step["step"], step["remaining"], step.get("cases"), step.get("controls")) for step in study["attrition"]]
    ours = list(count_steps(target, cohort, set(study.get("excluding_codes", ()))))
    for own, reported in zip(ours, theirs, strict=True):
        check(f"agrees: {own[0]}", own == reported, 1, note=f"patients, cases and controls: {reported[1:]}, against {own[1:]}")
    if ours != theirs:
        raise SystemExit("The attrition tables differ.")
