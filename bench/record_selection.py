"""Record the peers' feature rankings and maps of seeded rows, for the Go tests to agree with.

Run it from the repository's root: python bench/record_selection.py
"""

import json
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import MDS, TSNE
from sklearn.metrics import euclidean_distances

import map_losses
import seeded


def rankings() -> dict[str, Any]:
    """Return each method's top columns of learntest.Task(1, 2000, 150)."""
    x, y = seeded.task(1, 2000, 150)
    top, age, count = 30, x[:, -2], x[:, -1]
    # The scale that claimml's linear models give a dense number and a sparse one.
    scaled = np.column_stack([x[:, :-2], (age - age.mean()) / age.std(), count / np.sqrt(np.mean(count[count > 0] ** 2))])
    ridge = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    elimination = RFE(ridge, n_features_to_select=top, step=0.1).fit(scaled, y)
    survivors = np.zeros(x.shape[1])
    survivors[elimination.support_] = np.abs(elimination.estimator_.coef_[0])
    scores = {
        "chi-square": chi2(x, y)[0],
        "recursive elimination": survivors,
        "logistic coefficients": np.abs(ridge.fit(scaled, y).coef_[0]),
        "forest importance": RandomForestClassifier(2000, random_state=1).fit(x, y).feature_importances_,
        "boosting gain": lightgbm.LGBMClassifier(importance_type="gain", verbose=-1).fit(x, y).feature_importances_,
    }
    return {method: np.argsort(-score, kind="stable")[:top].tolist() for method, score in scores.items()}


def maps(seed: int, rows: int, flags: int) -> dict[str, Any]:
    """Return PCA of the flags of learntest.Task, and the losses of several maps of the distinct rows."""
    x = seeded.task(seed, rows, flags)[0][:, :flags]
    pca, distances = PCA(2, svd_solver="full").fit(x), euclidean_distances(np.unique(x, axis=0))
    joint = map_losses.affinities(distances, 30)
    scalings = [MDS(metric="precomputed", init=init, random_state=i) for i, init in enumerate(("classical_mds", "random", "random"))]
    embeddings = [TSNE(method=method, random_state=1) for method in ("barnes_hut", "exact")]
    divergences = [map_losses.divergence(joint, embedding.fit_transform(np.unique(x, axis=0))) for embedding in embeddings]
    assert abs(divergences[1] - embeddings[1].kl_divergence_) < 1e-4, "the exact method reports the same divergence"
    return {
        "seed": seed,
        "rows": rows,
        "flags": flags,
        "distinct": len(distances),
        "explained": pca.explained_variance_ratio_.tolist(),
        "scores": pca.transform(x[:10]).round(9).tolist(),
        "stress": [map_losses.stress(distances, scaling.fit_transform(distances)) for scaling in scalings],
        "divergence": divergences,
    }


def write(package: str, record: dict[str, Any]) -> None:
    record = {"versions": f"scikit-learn {sklearn.__version__}, LightGBM {lightgbm.__version__}"} | record
    path = Path(package) / "testdata/peers.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(record, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    write("learn/selection", {"rankings": rankings()})
    write("projection", {"maps": [maps(1, 300, 12), maps(2, 400, 60), maps(3, 700, 1000)]})
