"""What all estimators share: settings, threads, model files and pickling."""

from __future__ import annotations

import inspect
import json
import os
import tempfile
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_random_state

from . import _native
from ._docstrings import SETTING_NAMES, parameters_section
from ._progress import progress_bar
from ._texts import Texts, described
from ._warnings import warn_of

Seed: TypeAlias = int | np.random.RandomState | None
FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]

# These say how a fit runs, and not what it learns.
RUNNING = ("n_jobs", "verbose", "checkpoint")


@dataclass
class Examples:
    """Samples as the native module takes them, with all that is known of them."""

    samples: Any
    labels: tuple[list[str], NDArray[np.uintp]] | None = None
    column_names: list[str] | None = None
    ids: list[str] | None = None
    texts: list[str] | None = None
    weights: Floats | None = None
    unlabelled: Any = None
    kinds: list[str | None] | None = None


def spelt(classes: NDArray[Any]) -> list[str]:
    return [str(int(name)) if isinstance(name, float) else str(name) for name in classes.tolist()]


def numbered(y: ArrayLike) -> tuple[list[str], NDArray[np.uintp]]:
    """The names of the classes in ``y``, and each sample's number among them."""
    classes, places = np.unique(np.ravel(y), return_inverse=True)
    return spelt(classes), places.astype(np.uintp)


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
    _model: _native.Model
    random_state: Seed
    n_jobs: int | None
    settings_: dict[str, Any]
    # Pickles of earlier releases lack these parameters.
    verbose: bool = False
    checkpoint: FilePath | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "_method" in vars(cls) and cls.__doc__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n\n{parameters_section(cls)}\n"

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a model file that ``ksub.load`` and the command read.

        A file that is no model is replaced only under ``overwrite``.
        """
        check_is_fitted(self)
        self._model.save(path, overwrite)

    def novelty(self, X: Any) -> Floats:
        """For each sample, the share of the training samples that were more ordinary: near 1 for outliers."""
        samples = self._new_samples(X)
        return self._model.novelty(samples, self._threads())

    def report(
        self,
        path: FilePath,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        describe_by: Texts = None,
        overwrite: bool = False,
    ) -> None:
        """Writes an HTML page on the model, the samples ``X`` and their true classes ``y``.

        A data frame's index names the rows, and the map shows the texts of ``describe_by``. A file
        that is no such page is replaced only under ``overwrite``.
        """
        check_is_fitted(self)
        examples = None
        if X is not None:
            X, texts = described(X, describe_by)
            index = getattr(X, "index", None)
            ids = None if index is None or callable(index) else [str(name) for name in index]
            examples = Examples(
                self._new_samples(X), None if y is None else numbered(y), ids=ids, texts=texts
            )
        self._model.report(path, overwrite, examples, self._threads())

    def _new_samples(self, X: Any) -> Any:
        """``X`` as the native module takes it, if it suits the fitted model."""
        raise NotImplementedError

    def _outputs(
        self, kind: Literal["scores", "errors", "probabilities", "features"], X: Any
    ) -> Floats:
        samples = self._new_samples(X)
        return self._model.outputs(kind, samples, self._threads())

    def _labels(self, X: Any) -> NDArray[np.integer]:
        """The model's number for each sample."""
        samples = self._new_samples(X)
        labels, warnings = self._model.labels(samples, self._threads())
        warn_of((message, True) for message in warnings)
        return labels

    def _fit(self, examples: Examples, earlier: _native.Model | None = None) -> dict[str, Any]:
        """Fits a model, and returns what any clusters say of each sample."""
        with progress_bar(bool(self.verbose)) as draw:
            model, warnings, clusters = _native.Model.fit(
                self._named_settings(), examples, self.checkpoint, earlier, (self._threads(), draw)
            )
        self._adopt(model)
        warn_of(warnings)
        return clusters or {}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _settings(self) -> dict[str, Any]:
        settings = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name not in RUNNING
        }
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        return {SETTING_NAMES.get(name, name): plain(value) for name, value in settings.items()}

    def _named_settings(self) -> tuple[str, str]:
        """The method's name, and its settings as JSON."""
        settings = self._settings()
        return settings.pop("method", self._method), json.dumps(settings)

    def _threads(self) -> int:
        if self.n_jobs == 0:
            raise ValueError("n_jobs is 0; give a number of threads, or None for all")
        if self.n_jobs is None:
            # joblib's workers set this to their share of the CPUs.
            limit = os.environ.get("OMP_NUM_THREADS", "")
            return max(int(limit), 1) if limit.isdigit() else int(cpu_count())
        return self.n_jobs if self.n_jobs > 0 else max(int(cpu_count()) + 1 + self.n_jobs, 1)

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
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
                state = {**state, "_model": _native.Model.load(Path(folder, "model.h5"))}
        super().__setstate__(state)
