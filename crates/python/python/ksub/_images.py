"""From images to a classifier."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from . import _native
from ._base import Estimator, FilePath, Floats, Seed, warn_of
from ._classes import Classes, spelt
from ._progress import progress_bar

if TYPE_CHECKING:
    from typing import Self

Images: TypeAlias = FilePath | Iterable[FilePath] | Iterable[NDArray[np.uint8]]


def list_images(source: FilePath) -> tuple[list[Path], list[str | None]]:
    """The files of a folder or a ``path,label`` list, as the command finds them, and their classes."""
    found = _native.list_images(source)
    return [path for path, _ in found], [label for _, label in found]


def _listed(images: Images) -> list[Any]:
    if isinstance(images, str | os.PathLike):
        return list_images(images)[0]
    items: list[Any] = list(images)
    are_grey = all(
        isinstance(item, np.ndarray) and (item.ndim, item.dtype) == (2, np.uint8) for item in items
    )
    if not items or not (are_grey or all(isinstance(item, str | os.PathLike) for item in items)):
        raise ValueError(
            "give a folder, or one or more images: all paths, or all 2-D arrays of uint8"
        )
    return items


class ImageClassifier(Classes, TransformerMixin, Estimator):
    """Dense descriptors, a vocabulary, pooling and a linear SVM.

    ``X`` is a list of image files, a list of height × width arrays of uint8, or a folder. Unset
    parameters come from ``preset``. An image that
    cannot be used is an error.
    """

    _method = "bow"

    def __init__(
        self,
        *,
        preset: str = "best",
        features: str | None = None,
        vocabulary: str | None = None,
        encoding: str | None = None,
        longest_side: int | None = None,
        bin_sizes: Sequence[int] | None = None,
        root: bool | None = None,
        least_contrast: float | None = None,
        patch_size: int | None = None,
        step: int | None = None,
        pca: int | None = None,
        positions: bool | None = None,
        words: int | None = None,
        machines: int | str | None = None,
        dim: int | None = None,
        soft: bool = False,
        neighbours: int | None = None,
        levels: int | None = None,
        bands: bool | None = None,
        balance: float | None = None,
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
        self.longest_side = longest_side
        self.bin_sizes = bin_sizes
        self.root = root
        self.least_contrast = least_contrast
        self.patch_size = patch_size
        self.step = step
        self.pca = pca
        self.positions = positions
        self.words = words
        self.machines = machines
        self.dim = dim
        self.soft = soft
        self.neighbours = neighbours
        self.levels = levels
        self.bands = bands
        self.balance = balance
        self.sample = sample
        self.epochs = epochs
        self.cost = cost
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def fit(self, X: Images, y: ArrayLike | None = None) -> Self:
        """Learns the classes ``y``. For a folder they default to the names of its subfolders."""
        if y is None and isinstance(X, str | os.PathLike):
            labelled = [pair for pair in zip(*list_images(X), strict=True) if pair[1] is not None]
            X, y = [path for path, _ in labelled], [str(label) for _, label in labelled] or None
        if y is None:
            raise ValueError(
                "the images have no classes; give y, or a folder with a subfolder for each"
            )
        images, classes = _listed(X), column_or_1d(y, warn=True)
        check_consistent_length(images, classes)
        names, numbers = self._learn_classes(classes)
        if _native.class_order(names) is None:
            raise ValueError(
                f"the classes {names} are blank, or spell one number twice; rename them"
            )
        labels = (names, numbers.tolist())
        with progress_bar(bool(self.verbose)) as draw:
            model, warnings = _native.ImageModel.fit(
                self._settings(), images, labels, (self._threads(), draw)
            )
        self._adopt(model)
        warn_of(warnings)
        return self

    def predict(self, X: Images) -> NDArray[Any]:
        """The class of each image."""
        return self._classes_of(self._outputs("scores", X).argmax(axis=1))

    def decision_function(self, X: Images) -> Floats:
        """Images × classes of scores, higher being better; for two classes, the second's lead."""
        return self._decisions(self._outputs("scores", X))

    def predict_proba(self, X: Images) -> NDArray[np.float64]:
        """Images × classes of calibrated probabilities."""
        return self._shares(self._outputs("probabilities", X))

    def transform(self, X: Images) -> Floats:
        """Each image's vector."""
        return self._outputs("features", X)

    def novelty(self, X: Images) -> Floats:
        """For each image, the share of the training images that were more ordinary."""
        check_is_fitted(self)
        return np.array(self._model.novelty(_listed(X), self._threads()), np.float32)

    def report(self, path: FilePath, X: Images | None = None, y: ArrayLike | None = None) -> None:
        """Writes an HTML page on the model, the images ``X`` and their true classes ``y``."""
        check_is_fitted(self)
        images = None if X is None else _listed(X)
        check_consistent_length(images, y)
        self._model.report(path, images, None if y is None else spelt(np.ravel(y)), self._threads())

    def _outputs(self, kind: Literal["scores", "probabilities", "features"], X: Images) -> Floats:
        check_is_fitted(self)
        outputs: Floats = self._model.outputs(kind, _listed(X), self._threads())
        return outputs
