"""What the estimators of rows share."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from . import _native
from ._base import Estimator, FilePath, Floats, warn_of
from ._classes import spelt
from ._health import warn_of_findings
from ._progress import progress_bar


def checks(X: object) -> dict[str, Any]:
    """What ``validate_data`` is to ask of ``X``. A mapped file is never copied.

    The models find values that are not finite as they go, and name their place.
    """
    dtype = [np.float32, np.float64] if isinstance(X, np.memmap) else np.float32
    return {"dtype": dtype, "accept_sparse": "csr", "ensure_all_finite": False}


def lend(rows: Any) -> Any:
    """Checked rows as the native module takes them. An array of float32 is not copied."""
    if not sparse.issparse(rows):
        return np.require(rows, requirements="A")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows.shape[1], rows.indptr.astype(np.uintp), rows.indices.astype(np.uint32), rows.data


class RowEstimator(Estimator):
    """An estimator whose samples are the rows of an array, a sparse matrix or a data frame."""

    # Pickles of earlier releases lack these parameters.
    impute: bool = False
    checkpoint: FilePath | None = None
    n_features_in_: int
    n_iter_: int
    objective_curve_: list[float]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = bool(self.impute)
        return tags

    def novelty(self, X: ArrayLike) -> Floats:
        """For each row, the share of the training rows that were more ordinary: near 1 for outliers."""
        rows = self._new_rows(X)
        shares: Floats = self._model.novelty(rows, self._threads())
        return shares

    def to_onnx(self, path: FilePath | None = None) -> bytes:
        """The model with its preprocessing as ONNX, which is also written to ``path``.

        Its input is ``X``, and its outputs are ``label`` and ``probabilities``.
        """
        check_is_fitted(self)
        return bytes(self._model.to_onnx(path))

    def report(
        self, path: FilePath, X: ArrayLike | None = None, y: ArrayLike | None = None
    ) -> None:
        """Writes an HTML page on the model, the rows ``X`` and their true classes ``y``.

        A data frame's index names the rows.
        """
        check_is_fitted(self)
        check_consistent_length(X, y)
        rows = None if X is None else self._new_rows(X)
        index = getattr(X, "index", None)
        ids = None if index is None or callable(index) else [str(name) for name in index]
        self._model.report(
            path, rows, [None if y is None else spelt(np.ravel(y)), ids], self._threads()
        )

    def _labels(self, X: ArrayLike) -> NDArray[np.integer]:
        """The model's number for each row. One plain row skips the checks that cost more than it does."""
        if type(X) is np.ndarray and X.ndim == 2 and len(X) == 1 and X.dtype.kind in "fiu":
            is_ready = hasattr(self, "_model") and not hasattr(self, "feature_names_in_")
            label = self._model.label_of(np.array(X, np.float32)) if is_ready else None
            if label is not None:
                return np.array([label])
        rows = self._new_rows(X)
        return np.asarray(self._model.predict(rows, self._threads())[0])

    def _fit(
        self,
        rows: Any,
        labels: tuple[list[str], NDArray[np.uintp]] | None = None,
        unlabelled: Any = None,
        weights: Floats | None = None,
        earlier: Any = None,
    ) -> None:
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        if earlier is not None and self.checkpoint is not None:
            raise ValueError(
                "a checkpoint follows one fit, not partial_fit; save the model instead"
            )
        method = (self._method, self._settings(), self.checkpoint)
        with progress_bar(bool(self.verbose)) as draw:
            more = (unlabelled, weights, earlier)
            model = _native.RowModel.fit(
                method, (lend(rows), names), labels, more, (self._threads(), draw)
            )
        description = self._adopt(model)
        warn_of_findings(description["findings"])
        warn_of(description["warnings"])

    def _adopt(self, model: Any) -> dict[str, Any]:
        description = super()._adopt(model)
        self.n_features_in_ = description["columns"]
        self.objective_curve_ = description["objective"]
        self.n_iter_ = len(self.objective_curve_)
        if description["column_names"] is not None:
            self.feature_names_in_ = np.array(description["column_names"], object)
        return description

    def _new_rows(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return lend(validate_data(self, X, reset=False, **checks(X)))

    def _outputs(
        self, kind: Literal["scores", "errors", "probabilities", "features"], X: ArrayLike
    ) -> Floats:
        rows = self._new_rows(X)
        outputs: Floats = self._model.outputs(kind, rows, self._threads())
        return outputs
