"""Event tables as the peers' users would turn them into matrices, with polars and scipy."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse


@dataclass
class Matrix:
    """Rows whose columns are flags and then age, with their labels."""

    x: Any
    y: NDArray[np.bool_]

    def head(self, rows: int) -> "Matrix":
        return Matrix(self.x[:rows], self.y[:rows])

    def write(self, path: Path) -> Path:
        """Write the matrix as bench/learners reads it."""
        flags = self.x[:, :-1].tocsr().sorted_indices()
        header = np.array([*flags.shape, flags.nnz])
        with path.open("wb") as file:
            for array, kind in (
                (header, "<i4"),
                (flags.indptr, "<i4"),
                (flags.indices, "<i4"),
                (self.x[:, -1].toarray(), "<f4"),
                (self.y, "i1"),
            ):
                file.write(array.astype(kind).tobytes())
        return path


def read_ccs(path: Path) -> dict[str, str]:
    """Return the CCS category of each ICD-9-CM diagnosis."""
    lines = zipfile.ZipFile(path).read("$dxref 2015.csv").decode("latin-1").splitlines()[3:]
    return {cells[0].strip("' "): cells[1].strip("' ") for cells in (line.split(",") for line in lines) if len(cells) > 1}


class Records:
    """The discharges of a training and a test file, with a flag at each of the given levels."""

    def __init__(self, files: list[Path], ccs: dict[str, str], levels: list[str]) -> None:
        frames = [pl.read_csv(file, infer_schema=False).with_columns(part=pl.lit(i)) for i, file in enumerate(files)]
        events = pl.concat(frames).with_columns(
            row=pl.struct("part", "patient").rle_id(),
            ccs=pl.col("code").replace_strict(ccs, default=None),
            category=pl.col("code").str.slice(0, 3 + pl.col("code").str.starts_with("E").cast(pl.Int32)),
            four=pl.col("code").str.slice(0, 4),
        )
        self.people = events.unique("row", maintain_order=True)
        listed = [events.select("row", "ccs", name=pl.lit(level + ":") + pl.col(level)) for level in levels]
        listed += [
            self.people.select("row", ccs=pl.lit(None, pl.String), name=pl.lit(kind + ":") + pl.col(kind)) for kind in ("sex", "race")
        ]
        self.cells = pl.concat(listed).drop_nulls("name").with_columns(column=pl.col("name").rank("dense") - 1)
        self.events = events

    def matrices(self, target: int, least: int = 1) -> tuple[Matrix, Matrix]:
        """Return the training and test rows for a CCS target, whose codes are masked."""
        cells = self.cells.filter(pl.col("ccs").ne_missing(str(target)))
        rows, training = len(self.people), int((self.people["part"] == 0).sum())
        flags = sparse.csr_matrix((np.ones(len(cells), np.float32), (cells["row"].to_numpy(), cells["column"].to_numpy())))
        flags.resize(rows, flags.shape[1])
        flags.data[:] = 1
        flags = flags[:, flags[:training].getnnz(axis=0) >= least]
        age = self.people["age"].cast(pl.Float32).to_numpy()
        x = sparse.hstack([flags, age[:, None]], format="csr", dtype=np.float32)
        y = np.zeros(rows, dtype=bool)
        y[self.events.filter(pl.col("ccs") == str(target))["row"].to_numpy()] = True
        return Matrix(x[:training], y[:training]), Matrix(x[training:], y[training:])
