"""What a careful user would write: from two event tables to figures for eight targets, with polars and LightGBM.

Usage: python -m peers.notebook TRAIN TEST CCS_ZIP
"""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from common import TARGETS
from matrices import Records, read_ccs

SETTINGS = {"objective": "binary", "learning_rate": 0.05, "lambda_l2": 10, "feature_fraction": 0.2, "verbose": -1}

train_file, test_file, table = map(Path, sys.argv[1:])
records = Records([train_file, test_file], read_ccs(table), ["code", "four", "category", "ccs"])
figures = []
for target in TARGETS:
    train, test = records.matrices(target, least=3)
    scores = lightgbm.train(SETTINGS, lightgbm.Dataset(train.x, train.y), 900).predict(test.x)
    figures.append((roc_auc_score(test.y, scores), average_precision_score(test.y, scores)))
print(json.dumps(dict(zip(("auc", "auprc"), np.mean(figures, axis=0), strict=True))))
