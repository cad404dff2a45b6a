"""Test error on 12 real wide data sets, over six stored splits that keep specimens together."""

import numpy as np
from Orange.data import Table
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.timing import print_table
from benchmarks.wide_sets import SUITE, splits
from orangecontrib.discern import FullSpectrumLearner, GDALearner

HEADER = ["Full spectrum", "its estimate", "GDA", "its estimate", "its variables", "GDA, 5"]
PEERS = {
    "Linear SVM": make_pipeline(StandardScaler(), LinearSVC(random_state=0)),
    "Random forest": RandomForestClassifier(random_state=0),
}


def errors(train: Table, test: Table) -> list[float]:
    whole, few, five, pls = (
        learner(train)
        for learner in (
            FullSpectrumLearner(),
            GDALearner(),
            GDALearner(max_variables=5),
            FullSpectrumLearner("pls"),
        )
    )
    predicted = [model(test) for model in (whole, few, five, pls)]
    predicted += [peer.fit(train.X, train.Y).predict(test.X) for peer in PEERS.values()]
    first, second, *others = (100 * np.mean(each != test.Y) for each in predicted)
    return [first, 100 * whole.error, second, 100 * few.error, len(few.selected), *others]


def main() -> None:
    rows = {name: np.mean([errors(*split) for split in splits(name)], axis=0) for name in SUITE}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    cells = ([name, *(f"{value:.1f}" for value in row)] for name, row in rows.items())
    print_table(["Data", *HEADER, "PLS-DA", *PEERS], cells, "Error % on real wide data")


if __name__ == "__main__":
    main()
