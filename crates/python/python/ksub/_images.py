"""From images to classes or clusters."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from . import _native
from ._base import Estimator, Examples, FilePath, Floats, Seed, in_float64
from ._classes import Classes

if TYPE_CHECKING:
    from typing import Self

Images: TypeAlias = FilePath | Iterable[FilePath] | Iterable[NDArray[np.uint8]]


def list_images(source: FilePath) -> tuple[list[Path], list[str | None]]:
    """The files of a folder or a ``path,label`` list, as the command finds them, and their classes."""
    found = _native.list_images(source, False)
    return [path for path, _ in found], [label for _, label in found]


def _listed(images: Images) -> list[Any]:
    if isinstance(images, str | os.PathLike):
        return list_images(images)[0]
    items: list[Any] = list(images)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return items
    if not items or not all(map(_is_picture, items)):
        raise ValueError(
            "give a folder, or one or more images: all paths, or all arrays of uint8 that are"
            " 2-D, or height × width × 3 for red, green and blue"
        )
    return [item if item.ndim == 3 else item[..., None] for item in items]


def _is_picture(item: object) -> bool:
    return (
        isinstance(item, np.ndarray)
        and item.dtype == np.uint8
        and (item.ndim == 2 or item.shape[2:] in ((1,), (3,)))
    )


class _OfImages(TransformerMixin, Estimator):
    # Pickles of earlier releases lack this parameter.
    colour: bool | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def transform(self, X: Images) -> Floats:
        """Each image's vector; a clusterer's has at most 64 values."""
        return self._outputs("features", X)

    def _new_samples(self, X: Images) -> list[Any]:
        check_is_fitted(self)
        return _listed(X)


class ImageClassifier(Classes, _OfImages):
    """Dense descriptors, a vocabulary, pooling and a linear SVM.

    ``X`` is a folder, a list of image files, or a list of uint8 arrays: height × width, or
    height × width × 3 in colour. Unset parameters come from ``preset``. An image that cannot be
    used is an error.
    """

    _method = "bow"
    # Pickles of earlier releases lack these parameters.
    texture: bool | None = None
    position_weight: float | None = None
    votes: int | None = None
    counts: float | None = None
    products: bool | None = None

    def __init__(
        self,
        *,
        preset: str = "best",
        features: str | None = None,
        vocabulary: str | None = None,
        encoding: str | None = None,
        texture: bool | None = None,
        colour: bool | None = None,
        longest_side: int | None = None,
        bin_sizes: Sequence[int] | None = None,
        root: bool | None = None,
        least_contrast: float | None = None,
        patch_size: int | None = None,
        step: int | None = None,
        pca: int | None = None,
        positions: bool | None = None,
        position_weight: float | None = None,
        words: int | None = None,
        machines: int | str | None = None,
        dim: int | None = None,
        soft: bool = False,
        votes: int | None = None,
        products: bool | None = None,
        neighbours: int | None = None,
        levels: int | None = None,
        bands: bool | None = None,
        balance: float | None = None,
        counts: float | None = None,
        sample: int | None = None,
        epochs: int | None = None,
        cost: float | None = None,
        solver: str | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.features = features
        self.vocabulary = vocabulary
        self.encoding = encoding
        self.texture = texture
        self.colour = colour
        self.longest_side = longest_side
        self.bin_sizes = bin_sizes
        self.root = root
        self.least_contrast = least_contrast
        self.patch_size = patch_size
        self.step = step
        self.pca = pca
        self.positions = positions
        self.position_weight = position_weight
        self.words = words
        self.machines = machines
        self.dim = dim
        self.soft = soft
        self.votes = votes
        self.products = products
        self.neighbours = neighbours
        self.levels = levels
        self.bands = bands
        self.balance = balance
        self.counts = counts
        self.sample = sample
        self.epochs = epochs
        self.cost = cost
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Images, y: ArrayLike | None = None) -> Self:
        """Learns the classes ``y``. For a folder they default to the names of its subfolders."""
        if y is None and isinstance(X, str | os.PathLike):
            labelled = [pair for pair in _native.list_images(X, True) if pair[1] is not None]
            X, y = [path for path, _ in labelled], [str(label) for _, label in labelled] or None
        if y is None:
            raise ValueError(
                "the images have no classes; give y, or a folder with a subfolder for each"
            )
        images, classes = _listed(X), column_or_1d(y, warn=True)
        check_consistent_length(images, classes)
        names, numbers = self._learn_classes(classes)
        if "" in names:
            raise ValueError("one of the classes is blank; name it")
        self._fit(Examples(images, (names, numbers)))
        return self

    def predict(self, X: Images) -> NDArray[Any]:
        """The class of each image."""
        return self._classes_of(self._labels(X))

    def decision_function(self, X: Images) -> Floats:
        """Images × classes of scores, higher being better; for two classes, the second's lead."""
        return self._decisions(self._outputs("scores", X))

    def predict_proba(self, X: Images) -> NDArray[np.float64]:
        """Images × classes of calibrated probabilities."""
        return self._shares(self._outputs("probabilities", X))


class ImageClusterer(ClusterMixin, _OfImages):
    """Sorts images without labels: a vocabulary, Fisher vectors, PCA, and a clustering method.

    ``X`` is as for ``ImageClassifier``. ``transform`` gives the rows that were clustered, for any
    other estimator.
    """

    _method = "images"
    labels_: NDArray[np.int64]
    n_clusters_: int

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        method: str = "krbm",
        colour: bool | None = None,
        longest_side: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.colour = colour
        self.longest_side = longest_side
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
        description = super()._adopt(model)
        self.n_clusters_ = len(description["labels"])
        return description

    def fit(self, X: Images, y: object = None) -> Self:
        """Finds the clusters of the images ``X``; ``y`` is ignored."""
        if self.method not in ("krbm", "kflats", "kmeans"):
            raise ValueError(f'method is {self.method!r}; give "krbm", "kflats" or "kmeans"')
        self.labels_ = self._fit(Examples(_listed(X)))["labels"].astype(np.int64)
        return self

    def predict(self, X: Images) -> NDArray[np.int64]:
        """The cluster of each image."""
        return self._labels(X).astype(np.int64)

    def predict_proba(self, X: Images) -> NDArray[np.float64]:
        """Images × clusters of probabilities."""
        return in_float64(self._outputs("probabilities", X))
