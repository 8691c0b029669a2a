"""Seeded episodes with the size and cohorts of Kural and others (2023). They time methods, and prove no accuracy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# The shares of the probable, possible, mimic and background episodes, and of true cases among each.
GROUPS, TRUE = (0.2, 0.2, 0.2, 0.4), (0.75, 0.45, 0.04, 0.0)
# The first columns define the groups, and filtering removes them.
DEFINING = 12


@dataclass
class Cohort:
    """Some of the episodes, with the labels that one source gives them."""

    rows: NDArray[np.intp]
    labels: NDArray[np.bool_]

    def plain(self) -> dict[str, Any]:
        return {"rows": self.rows.tolist(), "labels": self.labels.tolist()}


@dataclass
class Episodes:
    """A flag for each episode and code, four training sources, and test charts that are in none of them."""

    x: Any
    sources: dict[str, Cohort]
    test: Cohort

    def write(self, path: Path, **settings: int) -> Path:
        """Write the episodes and the settings as bench/workflow reads them."""
        record = {
            "columns": self.x.shape[1],
            "flags": [row.tolist() for row in np.split(self.x.indices, self.x.indptr[1:-1])],
            "unfiltered": list(range(DEFINING, self.x.shape[1])),
            "sources": {name: cohort.plain() for name, cohort in self.sources.items()},
            "test": self.test.plain(),
        }
        path.write_text(json.dumps(record | settings))
        return path


def episodes(rows: int, codes: int) -> Episodes:
    """Return episodes of about 25 codes, whose frequencies follow Zipf's law and depend on setting, group and truth."""
    random = np.random.default_rng(2023)
    group, setting = random.choice(4, rows, p=GROUPS), random.integers(4, size=rows)
    true = random.random(rows) < np.array(TRUE)[group]

    def effects(kinds: int, share: float) -> NDArray[np.float64]:
        return np.asarray(random.normal(size=(kinds, codes)) * (random.random((kinds, codes)) < share))

    weights = np.exp(effects(4, 0.5)[setting] + effects(4, 0.1)[group] + effects(2, 0.1)[true.astype(int)]) / (np.arange(codes) + 5)
    lengths = random.gamma(4, 3.5 + 2 * setting)
    x = random.random((rows, codes)) < -np.expm1(-weights * (lengths / weights.sum(axis=1))[:, None])
    x[random.integers(rows, size=codes), np.arange(codes)] = True  # every code occurs
    x[:, :DEFINING] = False
    for kind, has in enumerate((group <= 1, group == 0, group == 2)):  # case, treatment and mimic codes
        x[has, kind * 4 + random.integers(4, size=has.sum())] = True

    rule = (group <= 1) & (random.random(rows) < np.where(true, 0.85, 0.45))
    charted = (group <= 2) & (random.random(rows) < 0.4)
    test = charted & (random.random(rows) < 0.5)

    def cohort(members: NDArray[np.bool_], labels: NDArray[np.bool_]) -> Cohort:
        return Cohort(np.flatnonzero(members), labels[members])

    sources = {
        "minimal": cohort(~test & (group != 1), group == 0),
        "expert": cohort(~test & (group <= 2), rule),
        "both": cohort(~test, rule | (group == 0)),
        "charts": cohort(charted & ~test, true),
    }
    return Episodes(sparse.csr_matrix(x, dtype=np.float32), sources, cohort(test, true))
