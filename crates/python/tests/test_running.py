"""Copies, the GIL, signals and forks."""

import multiprocessing
import signal
import threading
import tracemalloc

import ksub
import numpy as np
import pytest


def test_float32_is_not_copied():
    x = np.random.default_rng(0).standard_normal((20_000, 100), np.float32)
    ksub.KMeans(2).fit(x[:10])
    tracemalloc.start()
    ksub.KMeans(2, restarts=1, tolerance=0.5).fit(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_another_thread_runs_and_ctrl_c_ends_an_endless_fit(planes):
    model = ksub.KMetricsClassifier(epochs=10**9, k=1, constant=1, other_margin=0.5)
    # A background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only if the fit has let go of the GIL.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*planes)
    assert not hasattr(model, "settings_")


def clusters(x):
    return ksub.KFlats(3, dim=2).fit_predict(x)


def test_a_forked_child_can_fit(planes):
    own = clusters(planes[0])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(clusters, [planes[0]]).get(timeout=300) == own).all()
