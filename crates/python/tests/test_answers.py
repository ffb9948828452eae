"""Attributes, novelty, reports, scores and long fits."""

import tracemalloc

import ksub
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_digits, make_classification


def test_k_means_has_scikit_learn_s_attributes(planes):
    x = planes[0]
    model = ksub.KMeans(5).fit(x)
    assert model.inertia_ == pytest.approx(
        ((x - model.cluster_centers_[model.labels_]) ** 2).sum(), 1e-4
    )
    scaled = ksub.KMeans(5, standardize=True).fit(x)
    assert np.allclose(scaled.cluster_centers_[2], x[scaled.labels_ == 2].mean(0), atol=1e-5)


def test_components_span_the_clusters(planes):
    x, model = planes[0], ksub.KFlats(3, dim=2).fit(planes[0])
    assert model.components_.shape == (3, 2, 10)
    offsets = x - model.cluster_centers_[model.labels_]
    along = np.einsum("nqd,nd->nq", model.components_[model.labels_], offsets)
    assert (along**2).sum() > 0.999 * (offsets**2).sum()
    assert ksub.RBM(4).fit(x).components_.shape == (4, 10)


@pytest.mark.parametrize("model", [ksub.KMetricsClassifier(), ksub.LinearSVM(), ksub.KMeans(8)])
def test_novelty_finds_digits_that_training_lacked(model):
    x, y = load_digits(return_X_y=True)
    is_new = np.isin(y, [3, 7])
    model.fit(x[::2][~is_new[::2]], y[::2][~is_new[::2]])
    assert metrics.roc_auc_score(is_new[1::2], model.novelty(x[1::2])) > 0.88


def test_eval_gives_scikit_learn_s_scores(command, tmp_path):
    x, y = make_classification(600, flip_y=0.2, weights=[0.7], random_state=0)
    model = ksub.LinearSVM().fit(x, y)
    model.save(tmp_path / "m.h5")
    np.savez(tmp_path / "d.npz", x=x, y=y)
    found, shares = command("eval", "m.h5", "d.npz", "--labels", ":y"), model.predict_proba(x)
    assert found["macro_f1"] == pytest.approx(
        metrics.f1_score(y, model.predict(x), average="macro")
    )
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, shares), 1e-4)
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, shares[:, 1]), 1e-4)


def test_a_frame_names_the_rows_of_a_report_and_of_the_features(planes, tmp_path):
    frame = pd.DataFrame(planes[0]).add_prefix("c").add_prefix("sample-", axis=0)
    model = ksub.KFlats(3, dim=2).set_output(transform="pandas").fit(frame)
    model.report(tmp_path / "page.html", frame, planes[1])
    assert "sample-" in (tmp_path / "page.html").read_text().split("What each cluster is")[1]
    assert model.transform(frame).index.equals(frame.index)


def test_every_parameter_is_explained():
    for kind in (getattr(ksub, name) for name in ksub.__all__):
        for name in kind().get_params() if hasattr(kind, "fit") else []:
            assert kind.__doc__.split(f"\n{name} : ")[1].splitlines()[1].strip()


def test_a_finished_checkpoint_spares_the_training_and_serves_no_other_job(
    planes, tmp_path, capsys
):
    model = ksub.KMeans(9, verbose=True, checkpoint=tmp_path / "job.ckpt")
    first = model.fit_predict(planes[0])
    assert "kmeans [" in capsys.readouterr().err
    assert (model.fit_predict(planes[0]) == first).all() and "[" not in capsys.readouterr().err
    with pytest.raises(ValueError, match="other data"):
        model.fit(planes[0][1:])


def test_a_mapped_file_of_float64_is_not_copied(tmp_path):
    x = np.random.default_rng(0).normal(size=(20_000, 100))
    np.save(tmp_path / "x.npy", x)
    model = ksub.KMeans(2, restarts=1, tolerance=0.5)
    expected = model.fit_predict(x)
    tracemalloc.start()
    found = model.fit_predict(np.load(tmp_path / "x.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8 and (found == expected).all()
