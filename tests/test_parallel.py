"""Results do not depend on how many workers there are, or where they run."""

import numpy as np
import pytest
from joblib import parallel_config
from Orange.classification import TreeLearner

from orangecontrib.discern import (
    CanonicalShrinkageLearner,
    GDALearner,
    MultiLabelWrapper,
    cross_validate,
)
from tests.widgets.base import classified_table, labelled_table


def folds():
    learners = [MultiLabelWrapper(trees=3), MultiLabelWrapper(TreeLearner(), "chains", chains=2)]
    learners.append(CanonicalShrinkageLearner())
    result = cross_validate(labelled_table(), learners, folds=3)
    assert not result.errors
    return result.fold_scores


def forest():
    data = labelled_table()
    return MultiLabelWrapper(trees=4)(data).decision_function(data)


def committee():
    data = classified_table()
    model = GDALearner(committee=6)(data)
    return model(data, model.Probs)


def bootstrap():
    return CanonicalShrinkageLearner(bootstrap=6)(labelled_table()).intervals


each_job = pytest.mark.parametrize("job", [folds, forest, committee, bootstrap])


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as local,
        distributed.Client(local) as client,
    ):
        yield client


@each_job
def test_two_workers(job):
    with parallel_config(n_jobs=2):
        shared = job()
    np.testing.assert_equal(shared, job())


@each_job
def test_dask_cluster(job, cluster):
    import distributed

    with distributed.get_task_stream(cluster) as stream, parallel_config("dask"):
        shared = job()
    assert stream.data
    np.testing.assert_equal(shared, job())
