from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from interest_tasks.clicks import model_files
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace
from tests.clicks.trained import store

X = np.random.default_rng(0).random((200, 2))
Y = X[:, 0] > 0.5


def stored(folder, model):
    ws = Workspace.create(folder)
    return ws, store(ws, {"models": [model]})


def boosted():
    model = HistGradientBoostingClassifier(max_iter=2).fit(X, Y)
    nodes = model._predictors[1][0].nodes
    return model, {"child": nodes["right"], "feature": nodes["feature_idx"]}


def tree():
    model = DecisionTreeClassifier().fit(X, Y)
    return model, {"child": model.tree_.children_right, "feature": model.tree_.feature}


@pytest.mark.parametrize("fit", [boosted, tree])
@pytest.mark.parametrize(("index", "value"), [("child", 1000), ("child", 0), ("feature", 2), ("feature", -1)])
def test_a_tree_that_points_outside_itself_or_in_a_circle_is_refused(tmp_path, fit, index, value):
    model, indices = fit()
    assert (
        model_files.load(*stored(tmp_path / "sound", model))["models"][0].predict(X) == model.predict(X)
    ).all()
    indices[index][0] = value
    with pytest.raises(UserError, match="is damaged"):
        model_files.load(*stored(tmp_path / "damaged", model))


def test_a_sparse_matrix_that_points_outside_itself_is_refused(tmp_path):
    matrix = sparse.csr_array(X)
    matrix.indices[0] = 1000
    with pytest.raises(UserError, match="is damaged"):
        model_files.load(*stored(tmp_path, matrix))


def test_a_file_that_was_cut_short_is_refused(tmp_path):
    ws, manifest = stored(tmp_path, X)
    file = Path(ws.url(manifest, model_files.FILE))
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(UserError, match="is damaged"):
        model_files.load(ws, manifest)
