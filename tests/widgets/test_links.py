"""What a link carries when it is drawn between two widgets on the canvas."""

import pytest
from orangecanvas.scheme import Scheme

from scripts.workflow import registry

REGRESSION = "Canonical Shrinkage Regression"
SCREENER = "Bayes-Factor Screener"
GDA = "GDA Variable Selection"
FITTERS = (REGRESSION, "Threshold Learner", "Multi-label Wrapper")


@pytest.mark.parametrize("has_data", [False, True])
@pytest.mark.parametrize(
    ("source", "sink", "carried"),
    [
        *((name, "Multi-label Scores", "Learner") for name in FITTERS),
        *((name, "Multi-label Predictions", "Model") for name in FITTERS),
        *((name, "Coefficient Heatmap", "Model") for name in (*FITTERS[:2], GDA)),
        (REGRESSION, "Threshold Learner", "Learner"),
        (SCREENER, GDA, "Preprocessor"),
        (SCREENER, "Test and Score", "Preprocessor"),
        (GDA, "Test and Score", "Learner"),
        (GDA, "Predictions", "Model"),
    ],
)
def test_a_drawn_link_carries_what_is_meant(source, sink, carried, has_data):
    descriptions = {widget.name: widget for widget in registry().widgets()}
    scheme = Scheme()
    file, source, sink = (scheme.new_node(descriptions[name]) for name in ("File", source, sink))
    if has_data:
        scheme.new_link(file, file.output_channel("Data"), sink, sink.input_channel("Data"))
    (output, _, weight), *others = scheme.propose_links(source, sink)
    assert output.name == carried
    assert all(other < weight for *_, other in others)
