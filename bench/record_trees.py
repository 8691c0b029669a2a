"""Print what scikit-learn and XGBoost give on seeded rows; the tree learners' tests expect these figures."""

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from seeded import task


def forest(name: str, flags: int, trees: int, candidates: str | None) -> None:
    x, y = task(1, 3000, flags)
    test_x, test_y = task(2, 3000, flags)
    model = RandomForestClassifier(trees, max_features=candidates, oob_score=True, random_state=1).fit(x, y)
    nodes = np.mean([tree.tree_.node_count for tree in model.estimators_])
    auc = roc_auc_score(test_y, model.predict_proba(test_x)[:, 1])
    out_of_bag = roc_auc_score(y, model.oob_decision_function_[:, 1])
    shares = model.feature_importances_[[0, flags]]
    print(f"{name}: nodes {nodes:.1f}, AUC {auc:.4f}, out-of-bag AUC {out_of_bag:.4f}, Gini shares {shares.round(4)}")


def boost(name: str, trees: int, **settings: float | str) -> None:
    x, y = task(1, 3000, 40)
    test = xgboost.DMatrix(task(2, 5, 40)[0])
    settings |= {"objective": "binary:logistic", "base_score": float(y.mean()), "min_child_weight": 1}
    model = xgboost.train(settings, xgboost.DMatrix(x, y), trees)
    shap = model.predict(test, pred_contribs=True)
    print(f"{name}: log-odds {model.predict(test, output_margin=True).round(4)}, age's share {shap[:, 40].round(4)}")
    print("  of flag 0:", [round(model.get_score(importance_type=kind)["f0"], 2) for kind in ("total_gain", "weight", "total_cover")])


forest("forest", 40, 300, "sqrt")
forest("wide forest", 700, 300, "sqrt")
forest("bagging", 40, 300, None)
boost("depth-wise", 20, max_depth=4, eta=0.2, reg_lambda=10)
boost("leaf-wise", 20, max_depth=0, max_leaves=9, grow_policy="lossguide", eta=0.2, reg_lambda=10)
boost("stumps", 20, max_depth=1, eta=1, reg_lambda=1)
