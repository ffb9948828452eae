"""What the estimators of rows share."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._base import Estimator, Floats, warn_of
from ._health import warn_of_findings

# The models find values that are not finite as they go, and name their place.
CHECKS: dict[str, Any] = {"dtype": np.float32, "accept_sparse": "csr", "ensure_all_finite": False}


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

    # Pickles of earlier releases lack this parameter.
    impute: bool = False
    n_features_in_: int
    n_iter_: int
    objective_curve_: list[float]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = bool(self.impute)
        return tags

    def _fit(
        self,
        rows: Any,
        labels: tuple[list[str], NDArray[np.uintp]] | None = None,
        unlabelled: Any = None,
        weights: Floats | None = None,
        earlier: Any = None,
    ) -> None:
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        method = (self._method, self._settings())
        model = _native.RowModel.fit(
            method, (lend(rows), names), labels, (unlabelled, weights, earlier), self._threads()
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
        return lend(validate_data(self, X, reset=False, **CHECKS))

    def _outputs(
        self, kind: Literal["scores", "errors", "probabilities", "features"], X: ArrayLike
    ) -> Floats:
        rows = self._new_rows(X)
        outputs: Floats = self._model.outputs(kind, rows, self._threads())
        return outputs
