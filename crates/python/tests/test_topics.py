import pickle

import anndata
import h5py
import ksub
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

TOPICS = np.array(["parcel", "refund", "password"])


@pytest.fixture
def notes():
    random, y = np.random.default_rng(0), np.arange(150) % 3
    frame = pd.DataFrame(random.normal(size=(150, 4)) + 9 * np.eye(4)[y], columns=list("abcd"))
    frame["note"] = [None, *(f"the {topic} please" for topic in TOPICS[y[1:]])]
    return frame.set_index("r" + frame.index.astype(str)), y


def test_texts_name_the_clusters_however_they_are_given(notes, tmp_path):
    frame, y = notes
    numbers = frame.drop(columns="note")
    for X, texts in [
        (frame, "note"),
        (pl.from_pandas(frame), "note"),
        (numbers, frame.note[::-1]),
        (numbers.to_numpy(), list(frame.note)),
    ]:
        model = ksub.KMeans(3).fit(X, describe_by=texts)
        assert list(model.names_[model.labels_]) == list(TOPICS[y]) and model.n_features_in_ == 4
    model.save(tmp_path / "m.h5")
    assert ksub.load(tmp_path / "m.h5").groups_ == model.groups_
    with pytest.raises(ValueError, match="texts number 149"):
        model.fit(numbers, describe_by=list(frame.note[1:]))
    with pytest.raises(ValueError, match="another index"):
        model.fit(numbers, describe_by=frame.note.reset_index(drop=True))


def test_the_frames_are_the_command_s_files(notes, command, tmp_path):
    frame, _ = notes
    frame.to_parquet(tmp_path / "rows.parquet")
    flags = "-k 3 --describe-by note --map --table t.parquet --markers k.parquet --model m.h5"
    run = command("cluster", "kmeans", "rows.parquet", *flags.split())
    model = ksub.KMeans(3, map=True).fit(frame, describe_by="note")
    assert model.groups_ == run["groups"]
    assert np.array_equal(model.embedding_, pd.read_parquet(tmp_path / "t.parquet")[["x", "y"]])

    command("predict", "m.h5", "rows.parquet", "--map", "--table", "t.parquet")
    numbers, loaded = frame.drop(columns="note"), ksub.load(tmp_path / "m.h5")
    table = pd.read_parquet(tmp_path / "t.parquet").set_index("id").rename_axis(None)
    pd.testing.assert_frame_equal(loaded.table(numbers), table)
    assert np.array_equal(model.place(numbers), table[["x", "y"]])
    markers = pd.read_parquet(tmp_path / "k.parquet")
    pd.testing.assert_frame_equal(model.markers(numbers), markers, check_dtype=False)


def test_an_h5ad_copy_keeps_all_and_its_markers_follow_the_rank_sum_test(
    fixtures, command, tmp_path
):
    source = fixtures / "jobs/cells.h5ad"
    flags = "-k 3 --map --markers k.csv --table out.h5ad -o labels.txt"
    command("cluster", "krbm", source, *flags.split())
    with h5py.File(source) as before, h5py.File(tmp_path / "out.h5ad") as after:
        names = []
        before.visit(names.append)
        for name in names:
            for key in set(before[name].attrs) - {"column-order"}:
                assert np.array_equal(before[name].attrs[key], after[name].attrs[key])
            if isinstance(before[name], h5py.Dataset):
                assert np.array_equal(before[name], after[name])
    cells, labels = anndata.read_h5ad(tmp_path / "out.h5ad"), np.loadtxt(tmp_path / "labels.txt")
    assert list(cells.obs) == ["ksub_label", "ksub_confidence", "ksub_novelty"]
    assert np.array_equal(cells.obs.ksub_label.astype(int), labels)
    assert cells.obsm["X_ksub"].shape == (240, 2)

    counts = cells.to_df()
    shares = counts.div(counts.sum(axis=1), axis=0)
    for label, own in pd.read_csv(tmp_path / "k.csv").groupby("label"):
        inside, outside = (shares[rows][own.column] for rows in (labels == label, labels != label))
        area = stats.mannwhitneyu(inside, outside).statistic / (len(inside) * len(outside))
        assert (
            np.allclose(own.effect, 2 * area - 1, atol=1e-4) and own.effect.is_monotonic_decreasing
        )
        assert np.allclose(own.share_out, (outside > 0).mean())


def test_a_frame_of_raw_texts_gets_levels_strays_and_names(fixtures):
    texts = pd.read_csv(fixtures / "jobs/requests.csv")[["text"]]
    model = ksub.KRBM(9, levels=True, strays=True).fit(texts)
    assert any("refund" in name for name in model.names_) and model.kinds_ == {"text": "text"}
    assert model.levels_.shape == (240, len(model.level_groups_))
    assert np.array_equal(model.predict_levels(texts), model.levels_)
    assert np.array_equal(model.predict_strays(texts), model.strays_)
    table = pickle.loads(pickle.dumps(model)).table(texts)
    assert list(table)[3:6] == ["name", "stray", "level_1"]
    assert np.array_equal(table.label, model.labels_)
