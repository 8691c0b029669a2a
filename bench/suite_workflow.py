"""The case-finding workflow of Kural and others (2023), in claimml and in its peers, on the same seeded episodes.

Both sides have the same settings, folds and threads. The peers get sparse rows, or dense ones or a precomputed kernel where
that is faster, and each worker process, started beforehand, takes whole fits. scikit-learn has no Sammon map, so claimml's
counts in the whole with nothing against it. CLAIMML_WORKFLOW_SHARE=0.2 runs a fifth of the size.
"""

import json
import os
import time
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import lightgbm
import numpy as np
import xgboost
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import MDS, TSNE
from sklearn.metrics import euclidean_distances, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import map_losses
from common import WORK, check, compare, fastest, run
from workflow_episodes import DEFINING, Episodes, episodes

THREADS, REPEATS, TREES = 2, 2, 500
SELECTORS = ("chi-square", "recursive elimination", "logistic coefficients", "forest importance", "boosting gain")
LEARNERS = ("RBF SVM", "forest", "boosting")

Columns = NDArray[np.intp]


def in_workers(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
    return list(Parallel(THREADS, batch_size=1)(delayed(function)(*job) for job in jobs))


def best(scores: Any, top: int) -> Columns:
    """Return up to top columns with a positive score, the highest first."""
    order = np.argsort(-scores, kind="stable")[:top]
    return np.asarray(order[scores[order] > 0])


def rank(method: str, x: Any, y: Any, top: int) -> Columns:
    ridge = LogisticRegression(tol=1e-6, max_iter=1000)  # the default tolerance misranks close coefficients
    match method:
        case "chi-square":
            scores = np.nan_to_num(chi2(x, y)[0])
        case "recursive elimination":
            elimination = RFE(ridge, n_features_to_select=top, step=0.1).fit(x.astype(np.float64), y)
            scores = np.zeros(x.shape[1])
            scores[elimination.support_] = np.abs(elimination.estimator_.coef_[0])
        case "logistic coefficients":
            scores = np.abs(ridge.fit(x.astype(np.float64), y).coef_[0])
        case "forest importance":
            scores = RandomForestClassifier(100, random_state=1).fit(x.tocsc(), y).feature_importances_
        case _:
            settings = {"objective": "binary", "num_threads": 1, "force_row_wise": True, "verbose": -1}
            scores = lightgbm.train(settings, lightgbm.Dataset(x, y), 100).feature_importance("gain")
    return best(scores, top)


def select(data: Episodes, filtered: Any, folds: dict[str, list[list[int]]], top: int) -> dict[str, dict[str, Columns]]:
    """Return each source's and method's columns: those most often at the top, ties going to the earlier places."""
    rankings: dict[str, dict[str, Columns]] = {}
    for name, source in data.sources.items():
        present = np.flatnonzero(filtered[source.rows].getnnz(axis=0))
        x = filtered[source.rows][:, present]
        jobs = [(method, x[rows], source.labels[rows], top) for method in SELECTORS for rows in folds[name]]
        scores = {method: np.zeros(len(present)) for method in SELECTORS}
        for (method, *_), columns in zip(jobs, in_workers(rank, jobs), strict=True):
            scores[method][columns] += len(folds[name]) * len(present) - np.arange(len(columns))
        rankings[name] = {method: present[best(score, top)] for method, score in scores.items()}
    return rankings


def fit_and_judge(learner: str, x: Any, y: Any, test_x: Any, test_y: Any) -> float:
    match learner:
        case "RBF SVM":
            gamma = 1 / (x.shape[1] * x.mean() * (1 - x.mean()))
            scores = SVC(kernel="precomputed").fit(rbf_kernel(x, gamma=gamma), y).decision_function(rbf_kernel(test_x, x, gamma=gamma))
        case "forest":
            cells = x.toarray(order="F") if x.shape[1] < 1000 else x.tocsc()
            scores = RandomForestClassifier(TREES, random_state=1).fit(cells, y).predict_proba(test_x)[:, 1]
        case _:
            settings = {"objective": "binary:logistic", "nthread": 1}
            scores = xgboost.train(settings, xgboost.QuantileDMatrix(x, y, nthread=1), 100).inplace_predict(test_x)
    return float(roc_auc_score(test_y, scores))


def grid(learner: str, data: Episodes, filtered: Any, unions: dict[str, Columns]) -> dict[str, float]:
    """Return a learner's test AUC for each training source and feature set."""
    common, jobs = filtered[:, reduce(np.intersect1d, unions.values())], {}
    for name, source in data.sources.items():
        for kept, x in {"all": data.x, "filtered": filtered, "selected": filtered[:, unions[name]], "common": common}.items():
            jobs[f"{name}, {kept}, {learner}"] = (learner, x[source.rows], source.labels, x[data.test.rows], data.test.labels)
    return dict(zip(jobs, in_workers(fit_and_judge, jobs.values()), strict=True))


def once[T](step: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    start = time.perf_counter()
    result = step(*arguments)
    return time.perf_counter() - start, result


def compare_maps(x: Any, mine: dict[str, Any]) -> float:
    """Print the maps' rows, and return the peer's time. Its distances and PCA, found once, serve both other maps."""
    first = list({row.indices.tobytes(): i for i, row in enumerate(x)}.values())
    pca = PCA(2, svd_solver="arpack", random_state=1)
    seconds = {}
    with threadpool_limits(THREADS):
        seconds["PCA"], start = fastest(lambda: pca.fit_transform(x)[first])
        shared, distances = once(euclidean_distances, x[first])
        seconds["MDS"], scaled = once(lambda: MDS(metric="precomputed", init="random").fit_transform(distances, init=start))
        embedding = TSNE(metric="precomputed", init=start / start[:, 0].std() * 1e-4, random_state=1, n_jobs=THREADS)
        seconds["t-SNE"], embedded = once(embedding.fit_transform, distances.copy())
    points = {name: np.column_stack([drawn["X"], drawn["Y"]])[first] for name, drawn in mine["Maps"].items()}
    joint = map_losses.affinities(distances, 30)
    losses = {
        "PCA": (mine["Maps"]["PCA"]["Loss"], 1 - pca.explained_variance_ratio_.sum()),
        "MDS": (map_losses.stress(distances, points["MDS"]), map_losses.stress(distances, scaled)),
        "t-SNE": (map_losses.divergence(joint, points["t-SNE"]), map_losses.divergence(joint, embedded)),
    }
    for name, (ours, theirs) in losses.items():
        note = f"{mine['Maps'][name]['LossName']} {ours:.4f} and {theirs:.4f}" + ", HIGHER" * bool(ours > theirs + 1e-6)
        compare(name, mine["Seconds"][name], {"scikit-learn": seconds[name]}, 2, note=note)
    note = f"Sammon stress {mine['Maps']['Sammon']['Loss']:.4f}"
    compare("Sammon", mine["Seconds"]["Sammon"], {"scikit-learn's MDS": seconds["MDS"]}, 2, note=note)
    return shared + sum(seconds.values())


def workflow() -> None:
    share = float(os.environ.get("CLAIMML_WORKFLOW_SHARE", 1))
    rows, codes, top = int(2500 * share), int(4500 * share), int(200 * share)
    data = episodes(rows, codes)
    file = data.write(WORK / "episodes.json", top=top, repeats=REPEATS, trees=TREES)
    mine = json.loads(run(WORK / "workflow", f"-threads={THREADS}", file).output)
    filtered = data.x[:, DEFINING:]
    in_workers(rank, [("boosting gain", filtered, np.arange(rows) % 2, top)] * 4 * THREADS)  # starts them

    whole, rankings = once(select, data, filtered, mine["Folds"], top)
    compare("selection", mine["Seconds"]["selection"], {"scikit-learn and LightGBM": whole}, 2)
    for method in SELECTORS:
        pairs = [(set(mine["Rankings"][name][method] or ()), set(rankings[name][method].tolist())) for name in rankings]
        agreement = sum(len(ours & theirs) for ours, theirs in pairs) / sum(max(map(len, pair)) for pair in pairs)
        check(f"{method}: share of the columns that both chose", agreement, 0.95 if method in SELECTORS[:3] else 0.8)

    unions = {name: np.unique(np.concatenate(list(chosen.values()))) for name, chosen in rankings.items()}
    for learner in LEARNERS:
        seconds, aucs = once(grid, learner, data, filtered, unions)
        note = f"mean AUC {np.mean([mine['AUC'][cell] for cell in aucs]):.4f} and {np.mean(list(aucs.values())):.4f}"
        peer = "XGBoost" if learner == "boosting" else "scikit-learn"
        compare(f"{learner}, {len(aucs)} fits", mine["Seconds"][learner], {peer: seconds}, 2, note=note)
        whole += seconds
    whole += compare_maps(filtered, mine)
    compare(f"the whole, {rows:,} episodes and {codes:,} codes", sum(mine["Seconds"].values()), {"peers": whole}, 5)
