"""Record what scikit-learn and R's pROC make of seeded scores, for the tests of package metrics.

Usage: python bench/record_metrics.py metrics/testdata

It writes scores.csv and peers.json there, and needs Rscript with pROC on the PATH.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn import metrics

ROWS = 400
THRESHOLD = 0.3

Column = NDArray[np.float64]


def simulate() -> dict[str, Column]:
    """Return labels, two correlated and miscalibrated scores with ties, weights and patients."""
    random = np.random.default_rng(2011)
    patient = random.integers(0, ROWS // 3, ROWS)
    signal = random.normal(size=ROWS) + random.normal(size=ROWS // 3)[patient]

    def risk(log_odds: Column) -> Column:
        return 1 / (1 + np.exp(-log_odds))

    return {
        "label": (random.random(ROWS) < risk(signal - 1.5)).astype(np.float64),
        "score": risk(1.2 * signal - 1.2 + random.normal(size=ROWS) / 2).round(2).clip(0.01, 0.99),
        "other": risk(0.6 * signal - 1.4 + random.normal(size=ROWS) / 2).round(1).clip(0.05, 0.95),
        "weight": random.lognormal(4, 0.7, ROWS).round(),
        "patient": patient.astype(np.float64),
    }


def from_sklearn(label: Column, score: Column, weight: Column | None) -> dict[str, object]:
    flagged = score >= THRESHOLD
    rates, sensitivities, _ = metrics.roc_curve(label, score, sample_weight=weight, drop_intermediate=False)
    ppvs, _, _ = metrics.precision_recall_curve(label, score, sample_weight=weight)
    return {
        "auc": metrics.roc_auc_score(label, score, sample_weight=weight),
        "auprc": metrics.average_precision_score(label, score, sample_weight=weight),
        "brier": metrics.brier_score_loss(label, score, sample_weight=weight),
        "sensitivity": metrics.recall_score(label, flagged, sample_weight=weight),
        "specificity": metrics.recall_score(label, flagged, pos_label=0, sample_weight=weight),
        "ppv": metrics.precision_score(label, flagged, sample_weight=weight),
        "npv": metrics.precision_score(label, flagged, pos_label=0, sample_weight=weight),
        "accuracy": metrics.accuracy_score(label, flagged, sample_weight=weight),
        "f1": metrics.f1_score(label, flagged, sample_weight=weight),
        "curve": [[s, r, p] for s, r, p in zip(sensitivities[1:], rates[1:], ppvs[-2::-1], strict=True)],
    }


# What pROC and base R make of the scores.
R_FIGURES = r"""
suppressPackageStartupMessages(library(pROC))
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
show <- function(name, value) cat(name, format(unname(value), digits = 17), "\n")

curve <- function(score) roc(rows$label, score, direction = "<", quiet = TRUE)
show("delong_variance", var(curve(rows$score), method = "delong"))
paired <- roc.test(curve(rows$score), curve(rows$other), method = "delong", paired = TRUE)
show("paired_p", paired$p.value)
show("paired_low", paired$conf.int[1])
show("paired_high", paired$conf.int[2])

flagged <- rows$score >= 0.3
wilson <- prop.test(sum(rows$label[flagged]), sum(flagged), correct = FALSE)$conf.int
show("ppv_low", wilson[1])
show("ppv_high", wilson[2])

# The last coefficient of a weighted logistic fit, and its sandwich error over patients.
show_fit <- function(name, formula) {
  fit <- glm(formula, quasibinomial, rows, weights = weight / mean(weight), control = list(epsilon = 1e-14))
  x <- model.matrix(fit)
  bread <- solve(crossprod(x, x * fit$prior.weights * fitted(fit) * (1 - fitted(fit))))
  meat <- crossprod(rowsum(x * fit$prior.weights * (rows$label - fitted(fit)), rows$patient))
  show(name, coef(fit)[ncol(x)])
  show(paste0(name, "_se"), sqrt(diag(bread %*% meat %*% bread))[ncol(x)])
}
show_fit("slope", label ~ qlogis(score))
show_fit("intercept", label ~ offset(qlogis(score)))
"""


def from_r(scores: Path) -> dict[str, float]:
    printed = subprocess.run(["Rscript", "-", scores], input=R_FIGURES, check=True, capture_output=True, text=True).stdout
    return {name: float(value) for name, value in map(str.split, printed.splitlines())}


def main(folder: Path) -> None:
    columns = simulate()
    scores = folder / "scores.csv"
    np.savetxt(
        scores,
        np.column_stack(list(columns.values())),
        "%g",
        ",",
        header=",".join(columns),
        comments="",
    )
    recorded = {
        "sklearn_version": sklearn.__version__,
        "threshold": THRESHOLD,
        "plain": from_sklearn(columns["label"], columns["score"], None),
        "weighted": from_sklearn(columns["label"], columns["score"], columns["weight"]),
        "r": from_r(scores),
    }
    (folder / "peers.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
