"""What earlier releases saved still opens, whole."""

import ast
import json
import pickle
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Table
from sklearn.exceptions import InconsistentVersionWarning

from scripts.workflow import Workflow

STORED = Path(__file__).with_name("stored")


def stored(pattern):
    paths = sorted(STORED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}"
    )


@pytest.mark.parametrize("again", [False, True], ids=["opened", "saved again"])
@stored("*.pkcls")
def test_a_saved_model_gives_its_old_answers(path, again):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = pickle.loads(path.read_bytes())
    if "logistic" in path.stem and any(w.category is InconsistentVersionWarning for w in caught):
        pytest.skip("scikit-learn promises its own estimators only to the version that saved them")
    if again:
        model = pickle.loads(pickle.dumps(model))
    rows = Table(str(path.with_name(path.stem.split("-")[0] + ".tab")))
    values, probabilities = json.loads(path.with_name("answers.json").read_text("utf-8"))[path.stem]
    np.testing.assert_array_equal(model(rows), values)
    np.testing.assert_allclose(model(rows, model.Probs), probabilities, atol=1e-5)
    assert model.summary()
    if hasattr(model, "coefficient_matrix"):
        assert np.isfinite(model.coefficient_matrix().values).any()


@stored("workflow.ows")
def test_a_saved_workflow_runs_with_its_settings(path):
    document = ElementTree.parse(path)
    titles = {node.get("id"): node.get("title") for node in document.iter("node")}
    with Workflow(path) as workflow:
        assert workflow.errors() == []
        assert len(workflow.scheme.links) == len(list(document.iter("link")))
        assert len(workflow.widgets) == len(titles) >= 10
        for properties in document.iter("properties"):
            widget = workflow.widgets[titles[properties.get("node_id")]]
            assert widget.outcome is not None
            for name, value in ast.literal_eval(properties.text).items():
                # An empty value is a choice that the widget makes once it has data.
                if value and name != "__version__":
                    assert getattr(widget, name) == value, f"{widget.name}: {name}"
