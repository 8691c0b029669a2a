"""Record scikit-learn's linear models and RBF SVM on seeded rows, for the Go tests to agree with.

Run it from the repository's root: python bench/record_linear.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray
from sklearn import linear_model, svm

Array = NDArray[np.float64]

OUT = Path("learn/internal/fittest/testdata/scikit-learn.json")
ROWS, TRAIN, CODES = 450, 400, 18


def simulate() -> tuple[Array, Array, Array, Array]:
    """Return flags (codes, their categories, two sexes), numbers (age, a count), labels and weights."""
    random = np.random.default_rng(7)
    codes = random.random((ROWS, CODES)) < np.linspace(0.25, 0.02, CODES)
    categories = codes.reshape(ROWS, -1, 3).any(axis=2)
    female = random.random(ROWS) < 0.55
    flags = np.column_stack([codes, categories, female, ~female]).astype(np.float64)
    age = np.maximum(random.integers(-5, 90, ROWS), 0).astype(np.float64)
    count = random.poisson(0.4, ROWS).astype(np.float64)
    log_odds = flags @ random.normal(0, 0.8, flags.shape[1]) + 0.03 * age + 0.5 * count
    labels = random.logistic(size=ROWS) < log_odds - np.quantile(log_odds, 0.7)
    age[random.random(ROWS) < 0.1] = np.nan
    weights = random.choice(np.array([0.5, 1.0, 2.0]), ROWS).astype(np.float64)
    return flags, np.column_stack([age, count]), labels.astype(np.float64), weights


def standardise(flags: Array, numbers: Array, weights: Array) -> Array:
    """Return the columns that the learners document, by the weighted training rows."""
    age, count = numbers.T
    train = np.arange(ROWS) < TRAIN
    known, listed = train & ~np.isnan(age), train & (count != 0)
    mean = np.average(age[known], weights=weights[known])
    deviation = np.sqrt(np.average((age[known] - mean) ** 2, weights=weights[known]))
    size = np.sqrt(np.average(count[listed] ** 2, weights=weights[listed]))
    return np.column_stack([flags, np.nan_to_num((age - mean) / deviation), count / size, np.isnan(age)])


def peers() -> dict[str, Any]:
    """Return the models by name, each solved far more closely than the tests ask."""
    saga = {"solver": "saga", "tol": 1e-12, "max_iter": 1_000_000, "random_state": 0}
    return {
        "ridge": linear_model.LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12),
        "lasso": linear_model.LogisticRegression(C=0.5, l1_ratio=1, **saga),
        "elastic-net": linear_model.LogisticRegression(C=0.25, l1_ratio=0.5, **saga),
        "linear-svm": svm.LinearSVC(loss="hinge", tol=1e-10, max_iter=10_000_000, random_state=0),
        "rbf": svm.SVC(tol=1e-7),
        "rbf-sharp": svm.SVC(C=10, gamma=0.5, tol=1e-7),
    }


def objective(model: Any, x: Array, labels: Array, weights: Array) -> float:
    """Return what a linear model minimises, in the Go packages' scale."""
    margins = (2 * labels - 1) * model.decision_function(x)
    w = model.coef_[0]
    if isinstance(model, svm.LinearSVC):
        return float(model.C * weights @ np.maximum(1 - margins, 0) + (w @ w + model.intercept_[0] ** 2) / 2)
    penalty = model.l1_ratio * np.abs(w).sum() + (1 - model.l1_ratio) * (w @ w) / 2
    return float(weights @ np.logaddexp(0, -margins) + penalty / model.C)


def main() -> None:
    flags, numbers, labels, weights = simulate()
    x = standardise(flags, numbers, weights)
    train = x[:TRAIN], labels[:TRAIN], weights[:TRAIN]
    fits = {}
    for name, model in peers().items():
        model.fit(*train)
        fits[name] = {"scores": model.decision_function(x[TRAIN:]).round(9).tolist()}
        if not isinstance(model, svm.SVC):
            fits[name]["terms"] = np.append(model.coef_[0], model.intercept_).round(9).tolist()
            fits[name]["objective"] = objective(model, *train)
    record = {
        "version": sklearn.__version__,
        "train": TRAIN,
        "flagColumns": flags.shape[1],
        "flags": [np.flatnonzero(row).tolist() for row in flags],
        "numbers": [[None if np.isnan(value) else int(value) for value in row] for row in numbers],
        "labels": labels.astype(int).tolist(),
        "weights": weights.tolist(),
        "fits": fits,
    }
    lines = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in record.items())
    OUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
