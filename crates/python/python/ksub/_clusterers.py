"""The estimators that need no labels."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._base import Examples, FilePath, Floats, Seed, in_float64
from ._frames import Table, is_frame
from ._rows import RowEstimator, checks
from ._tables import Columns, TableEstimator
from ._texts import Texts, described

if TYPE_CHECKING:
    from typing import Self


def _means(rows: Any, labels: NDArray[np.int64], count: int) -> NDArray[np.float64]:
    """The mean of each cluster's rows, with its column's median for a missing value."""
    members = sparse.csr_array(
        (np.ones(len(labels), rows.dtype), (labels, np.arange(len(labels)))), (count, len(labels))
    )
    sums, counts = members @ rows, np.bincount(labels, minlength=count)[:, None]
    sums = sums.toarray() if sparse.issparse(sums) else sums
    if np.isnan(sums).any():
        rows = rows.toarray() if sparse.issparse(rows) else rows
        filled = np.where(np.isnan(rows), np.nan_to_num(np.nanmedian(rows, axis=0)), rows)
        sums = members @ filled
    return np.asarray(sums / np.maximum(counts, 1), np.float64)


class _Reconstructor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RowEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(np.max(self.settings_["k" if self._method == "kmeans" else "dim"]))

    def _components(self) -> Floats:
        check_is_fitted(self)
        weights, dim = self._model.directions(self._n_features_out), self._n_features_out
        width = weights[0].shape[1] if weights else self.n_features_in_
        stacked = np.zeros((len(weights), dim, width), np.float32)
        for slot, own in zip(stacked, weights, strict=True):
            slot[: len(own)] = own[:dim]
        return stacked

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's coordinates in its own subspace; for k-means, its distance to each centre."""
        if self.__sklearn_is_fitted__() and self._n_features_out == 0:
            return self._outputs("errors", X)[:, :0]
        return self._outputs("features", X)

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus each row's squared reconstruction error: low for rows unlike the training rows."""
        errors: Floats = self._outputs("errors", X).min(axis=1)
        return -errors

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean squared reconstruction error. It rises with the clusters and their dimension."""
        return float(self.score_samples(X).mean(dtype=np.float64))


class _Clusterer(ClusterMixin, _Reconstructor):
    # Pickles of earlier releases lack this parameter.
    map: bool = False
    embedding_: Floats | None
    labels_: NDArray[np.int64]
    reconstruction_error_: float
    inertia_: float
    cluster_centers_: NDArray[np.floating]
    groups_: list[dict[str, Any]]
    names_: NDArray[np.str_]

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
        self.__dict__.pop("cluster_centers_", None)
        if (centres := model.centres()) is not None:
            self._set_centres(centres, model)
        found = super()._adopt(model)
        self.groups_ = found.get("groups", [])
        self.names_ = np.array([group["name"] for group in self.groups_], str)
        return found

    def _set_centres(self, centres: NDArray[np.float64], model: _native.Model) -> None:
        """They are float32, unless that would round away what tells them apart."""
        has_offsets = json.loads(model.describe())["has_offsets"]
        self.cluster_centers_ = centres if has_offsets else centres.astype(np.float32)

    def fit(self, X: ArrayLike, y: object = None, *, describe_by: Texts = None) -> Self:
        """Finds the clusters of the rows of ``X``; ``y`` is ignored.

        ``describe_by`` is a text for each row, or a column of ``X`` that is then no feature. Its
        words name the clusters.
        """
        X, texts = described(X, describe_by)
        examples, numbers = self._unlabelled(X)
        self._keep(self._fit(replace(examples, texts=texts)))
        if not hasattr(self, "cluster_centers_") and numbers is not None:
            self._set_centres(_means(numbers, self.labels_, len(self.groups_)), self._model)
        return self

    def _unlabelled(self, X: Any) -> tuple[Examples, Any]:
        """``X`` to fit on, and its rows if they are all numbers."""
        rows = validate_data(self, X, **checks(X))
        return self._examples(X, rows), rows

    def _keep(self, own: dict[str, Any]) -> None:
        """Takes what a fit says of its own rows."""
        self.labels_, self.embedding_ = own["labels"].astype(np.int64), own["places"]
        self.reconstruction_error_ = float(own["error"] or 0)
        self.inertia_ = self.reconstruction_error_ * len(self.labels_)

    def _clusters(self, X: Any, strays: bool = False, places: bool = False) -> dict[str, Any]:
        samples = self._new_samples(X)
        return self._model.clusters(samples, strays, places, self._threads())

    def place(self, X: ArrayLike) -> Floats:
        """Rows × 2: where new rows lie on the map. It needs a fit with ``map=True``."""
        return np.asarray(self._clusters(X, places=True)["places"])

    def markers(self, X: ArrayLike) -> Any:
        """A pandas frame of the columns that set each cluster's rows in ``X`` apart, strongest first."""
        import pandas as pd

        samples = self._new_samples(X)
        found = json.loads(self._model.markers(samples, self._threads()))
        return pd.DataFrame(found, columns=["label", "column", "effect", "share_in", "share_out"])

    def table(self, X: ArrayLike) -> Any:
        """A pandas frame with the columns of the command's ``--table``, and the index of ``X``."""
        import pandas as pd

        own = self._clusters(X, getattr(self, "strays", False), self.map)
        labels = own["labels"].astype(np.int64)
        columns = {
            "label": labels,
            "confidence": self._outputs("probabilities", X).max(axis=1),
            "novelty": self.novelty(X),
            **(dict(zip("xy", own["places"].T, strict=True)) if self.map else {}),
            "name": self.names_[labels] if len(self.names_) else None,
            "stray": own["strays"],
        }
        columns |= {f"level_{at + 1}": level for at, level in enumerate(own["levels"].T)}
        columns = {name: column for name, column in columns.items() if column is not None}
        return pd.DataFrame(columns, index=getattr(X, "index", None) if is_frame(X) else None)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """The cluster that reconstructs each row best."""
        return self._labels(X).astype(np.int64)

    def probabilities(self, X: ArrayLike) -> NDArray[np.float64]:
        """Rows × clusters of probabilities."""
        return in_float64(self._outputs("probabilities", X))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """The ``probabilities`` of dense rows."""
        # scikit-learn's checks take whatever answers sparse rows here for a classifier.
        if sparse.issparse(X):
            raise TypeError("predict_proba takes no sparse rows; call probabilities(X) instead")
        return self.probabilities(X)

    def errors(self, X: ArrayLike) -> Floats:
        """Rows × clusters of squared reconstruction errors."""
        return self._outputs("errors", X)


class _Subspaces(_Clusterer, TableEstimator):
    # Pickles of earlier releases lack these parameters.
    levels: bool = False
    strays: bool = False
    levels_: NDArray[np.int64]
    level_groups_: list[list[dict[str, Any]]]
    strays_: NDArray[np.bool_] | None
    n_clusters_: int
    view_: str
    stability_: float | None
    runners_up_: dict[int, float]

    @property
    def components_(self) -> Floats:
        """Clusters × ``dim`` × columns: each cluster's directions, padded with zeros."""
        return self._components()

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
        found = super()._adopt(model)
        self.n_clusters_, self.view_ = self.settings_["k"], found["view"]
        self.stability_ = found.get("stability")
        self.runners_up_ = {other["k"]: other["stability"] for other in found.get("runners_up", [])}
        self.level_groups_ = [level["groups"] for level in found.get("levels", [])]
        return found

    def _unlabelled(self, X: Any) -> tuple[Examples, Any]:
        examples, cells, _ = self._checked(X, None)
        columns = examples.samples.columns if isinstance(examples.samples, Table) else []
        return examples, cells if all(levels is None for _, levels in columns) else None

    def _keep(self, own: dict[str, Any]) -> None:
        super()._keep(own)
        self.levels_, self.strays_ = own["levels"], own["strays"]

    def predict_levels(self, X: ArrayLike) -> NDArray[np.int64]:
        """Rows × levels of clusters, the coarsest first. It needs a fit with ``levels=True``."""
        levels: NDArray[np.int64] = self._clusters(X)["levels"]
        if not levels.shape[1]:
            raise ValueError("this model has no levels; fit it with levels=True")
        return levels

    def predict_strays(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each row belongs to no cluster."""
        return np.asarray(self._clusters(X, strays=True)["strays"])


class KRBM(_Subspaces):
    """K-RBMs: each row goes to the RBM that reconstructs it best.

    ``dim`` is the hidden units of every RBM, or a list with one size for each. ``words`` cuts each
    cluster into that many more. ``n_clusters="auto"`` chooses ``n_clusters_``, and lists the
    ``runners_up_``.
    """

    _method = "krbm"

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = 8,
        *,
        dim: int | Sequence[int] | None = None,
        words: int | None = None,
        stop: str | None = None,
        soft: bool = False,
        temperature: float | None = None,
        cooling: float | None = None,
        pieces: int | None = None,
        view: str | None = None,
        sample: int | None = None,
        restarts: int | None = None,
        visible: str = "gaussian",
        start: str = "seeded",
        batch: int | str | None = None,
        rate: float | None = None,
        momentum: float | None = None,
        weight_decay: float = 0.0,
        sample_hidden: bool = False,
        epochs: int | None = None,
        tolerance: float | None = None,
        levels: bool = False,
        map: bool = False,
        strays: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.dim = dim
        self.words = words
        self.stop = stop
        self.soft = soft
        self.temperature = temperature
        self.cooling = cooling
        self.pieces = pieces
        self.view = view
        self.sample = sample
        self.restarts = restarts
        self.visible = visible
        self.start = start
        self.batch = batch
        self.rate = rate
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.sample_hidden = sample_hidden
        self.epochs = epochs
        self.tolerance = tolerance
        self.levels = levels
        self.map = map
        self.strays = strays
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint


class KFlats(_Subspaces):
    """k q-flats: each row goes to the nearest of ``n_clusters`` affine subspaces of dimension ``dim``.

    Round clusters get dimension 0 unless ``dim`` is given, and ``transform`` then has no columns.
    """

    _method = "kflats"

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = 8,
        *,
        dim: int | None = None,
        through_origin: bool = False,
        start: str = "seeded",
        pieces: int | None = None,
        view: str | None = None,
        sample: int | None = None,
        restarts: int | None = None,
        epochs: int | None = None,
        tolerance: float | None = None,
        levels: bool = False,
        map: bool = False,
        strays: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.dim = dim
        self.through_origin = through_origin
        self.start = start
        self.pieces = pieces
        self.view = view
        self.sample = sample
        self.restarts = restarts
        self.epochs = epochs
        self.tolerance = tolerance
        self.levels = levels
        self.map = map
        self.strays = strays
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint


class KMeans(_Clusterer):
    """k-means."""

    _method = "kmeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        restarts: int | None = None,
        epochs: int | None = None,
        tolerance: float | None = None,
        map: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.restarts = restarts
        self.epochs = epochs
        self.tolerance = tolerance
        self.map = map
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint


class RBM(_Reconstructor):
    """One RBM of ``dim`` hidden units, whose probabilities ``transform`` gives."""

    _method = "rbm"

    def __init__(
        self,
        dim: int | None = None,
        *,
        visible: str = "gaussian",
        start: str = "seeded",
        batch: int | str | None = None,
        rate: float | None = None,
        momentum: float | None = None,
        weight_decay: float = 0.0,
        sample_hidden: bool = False,
        epochs: int | None = None,
        tolerance: float | None = None,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.dim = dim
        self.visible = visible
        self.start = start
        self.batch = batch
        self.rate = rate
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.sample_hidden = sample_hidden
        self.epochs = epochs
        self.tolerance = tolerance
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint

    @property
    def components_(self) -> Floats:
        """``dim`` × columns: the weights of each hidden unit."""
        return np.asarray(self._components()[0])

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Trains on the rows of ``X``; ``y`` is ignored."""
        self._fit(self._examples(X, validate_data(self, X, **checks(X))))
        return self
