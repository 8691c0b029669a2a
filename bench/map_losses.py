"""What each map minimises, computed in full for any points, so that all maps are judged alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from scipy.special import xlogy

Array = NDArray[np.float64]


def stress(distances: Array, points: Any) -> float:
    """Return sqrt(Σ(D-d)² / ΣD²), for a square matrix of distances D."""
    wanted = squareform(distances, checks=False).astype(np.float64)
    return float(np.sqrt(np.sum((wanted - pdist(points)) ** 2) / np.sum(wanted**2)))


def affinities(distances: Array, perplexity: float) -> Array:
    """Return t-SNE's joint probability of each pair, with each row's Gaussian found by bisection."""
    rows = len(distances)
    squares = np.round(distances.astype(np.float64) ** 2)
    np.fill_diagonal(squares, np.inf)
    squares -= squares.min(axis=1, keepdims=True)
    low, high = np.zeros((rows, 1)), np.full((rows, 1), 32.0)
    for _ in range(28):
        precision = (low + high) / 2
        chances = np.exp(-precision * squares)
        chances /= chances.sum(axis=1, keepdims=True)
        wide = -xlogy(chances, chances).sum(axis=1, keepdims=True) > np.log(perplexity)
        low, high = np.where(wide, precision, low), np.where(wide, high, precision)
    return np.asarray(squareform(chances + chances.T, checks=False) / rows)


def divergence(joint: Array, points: Any) -> float:
    """Return the Kullback-Leibler divergence of the points' similarities from the joint probabilities."""
    similarities = 1 / (1 + pdist(points, "sqeuclidean"))
    return float(xlogy(joint, joint * similarities.sum() / similarities).sum())
