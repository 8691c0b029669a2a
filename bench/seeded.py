"""The seeded rows of learn/internal/learntest, for recording what the peers make of them."""

import numpy as np
from numpy.typing import NDArray


def uniforms(seed: int, count: int) -> NDArray[np.float64]:
    """Return the SplitMix64 hashes of a seed's counters, scaled to [0, 1)."""
    x = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(seed << 32)
    x += np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return np.asarray((x >> np.uint64(11)) / 2.0**53, dtype=np.float64)


def task(seed: int, rows: int, flags: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return the matrix and labels of learntest.Task."""
    u = uniforms(seed, rows * (flags + 3)).reshape(rows, flags + 3)
    has = u[:, :flags] < 1.2 / (np.arange(flags) + 3)
    age = np.floor(90 * u[:, flags])
    count = np.maximum(np.floor(80 * u[:, flags + 1]) - 76, 0)
    log_odds = -3 + has[:, :12] @ np.tile([1.5, -1, 0.75], 4) + 2 * (has[:, 0] & has[:, 1])
    log_odds += (age - 45) / 25 + count / 2
    return np.column_stack([has, age, count]), u[:, flags + 2] < 1 / (1 + np.exp(-log_odds))
