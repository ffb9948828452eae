"""What all estimators share: settings, threads, model files and pickling."""

from __future__ import annotations

import inspect
import json
import os
import tempfile
import warnings
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, check_random_state

from . import _native
from ._docstrings import SETTING_NAMES, parameters_section

Seed: TypeAlias = int | np.random.RandomState | None
FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]

# These say how a fit runs, and not what it learns.
RUNNING = ("n_jobs", "verbose", "checkpoint")


def plain(value: object) -> object:
    """A parameter as JSON holds it. Numbers go as they are spelt, so that none is rounded."""
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return None if value is None else str(value)


def in_float64(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    """scikit-learn's scores want rows that sum to 1 more closely than float32 can."""
    shares: NDArray[np.float64] = probabilities / probabilities.sum(1, np.float64, keepdims=True)
    return shares


class Estimator(BaseEstimator):
    """An estimator around one native model."""

    _method: ClassVar[str]
    _model: Any
    random_state: Seed
    n_jobs: int | None
    settings_: dict[str, Any]
    # Pickles of earlier releases lack this parameter.
    verbose: bool = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "_method" in vars(cls) and cls.__doc__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n\n{parameters_section(cls)}\n"

    def save(self, path: FilePath) -> None:
        """Writes a model file that ``ksub.load`` and the command read."""
        check_is_fitted(self)
        self._model.save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _settings(self) -> str:
        settings = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name not in RUNNING
        }
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        return json.dumps(
            {SETTING_NAMES.get(name, name): plain(value) for name, value in settings.items()}
        )

    def _threads(self) -> int:
        if self.n_jobs == 0:
            raise ValueError("n_jobs is 0; give a number of threads, or None for all")
        if self.n_jobs is None:
            # joblib's workers set this to their share of the CPUs.
            limit = os.environ.get("OMP_NUM_THREADS", "")
            return max(int(limit), 1) if limit.isdigit() else int(cpu_count())
        return self.n_jobs if self.n_jobs > 0 else max(int(cpu_count()) + 1 + self.n_jobs, 1)

    def _adopt(self, model: Any) -> dict[str, Any]:
        """Takes a fitted or loaded model, and returns its description."""
        description: dict[str, Any] = json.loads(model.describe())
        self._model, self.settings_ = model, description["settings"]
        return description

    # Pickles hold the model file, and so stay readable for as long as it does.
    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            with tempfile.TemporaryDirectory() as folder:
                self.save(Path(folder, "model.h5"))
                state["_model"] = Path(folder, "model.h5").read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "model.h5").write_bytes(state["_model"])
                state = {**state, "_model": _native.load(Path(folder, "model.h5"))}
        super().__setstate__(state)


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
