"""The classifiers of rows."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import _check_sample_weight, check_consistent_length, column_or_1d

from ._base import Examples, FilePath, Floats, Seed, numbered
from ._tables import Classifier, Columns
from ._warnings import warn_if_misaligned

if TYPE_CHECKING:
    from typing import Self


class _ByClass(Classifier):
    def decision_function(self, X: ArrayLike) -> Floats:
        """Rows × classes of scores, which are minus the errors; for two classes, the second's lead.

        The lead is between the errors' logarithms, so that it ranks rows as ``predict_proba``
        does. A model of format version 1 keeps the errors' difference.
        """
        scores = self._outputs("scores", X)
        if scores.shape[1] == 2 and self._model.gives_probabilities():
            scores = -np.log(np.maximum(-scores, np.finfo(np.float32).tiny))
        return self._decisions(scores)


class KMetricsClassifier(Classifier):
    """Discriminative k-metrics: an RBF SVM's accuracy at a fraction of its cost.

    Each class has ``k`` metrics of ``dim`` rows. ``tune`` searches the unset parameters by
    cross-validation.
    """

    _method = "kmetrics"
    # Pickles of earlier releases lack these parameters.
    loss: str | None = None
    class_weight: str | dict[Any, float] | None = None

    def __init__(
        self,
        *,
        k: int | None = None,
        dim: int | None = None,
        restarts: int | None = None,
        constant: float | None = None,
        own_margin: float | None = None,
        other_margin: float | None = None,
        own_weight: float | None = None,
        other_weight: float | None = None,
        rate: float | None = None,
        noise: float | None = None,
        push: float | None = None,
        epochs: int | None = None,
        join: str = "average",
        validation: float | None = None,
        loss: str | None = None,
        class_weight: str | dict[Any, float] | None = None,
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.k = k
        self.dim = dim
        self.restarts = restarts
        self.constant = constant
        self.own_margin = own_margin
        self.other_margin = other_margin
        self.own_weight = own_weight
        self.other_weight = other_weight
        self.rate = rate
        self.noise = noise
        self.push = push
        self.epochs = epochs
        self.join = join
        self.validation = validation
        self.loss = loss
        self.class_weight = class_weight
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        unlabelled: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learns the classes ``y`` of the rows of ``X``, which first spread to any ``unlabelled`` rows."""
        warn_if_misaligned(X, y)
        examples = self._labelled(X, y, sample_weight)
        if unlabelled is not None:
            examples.unlabelled = self._like(examples, unlabelled)
        self._fit(examples)
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learns from more rows, of any classes, without forgetting the earlier ones.

        The first call needs two classes, and fixes the model's size and preparation. ``classes``
        may name some that no row has had yet; they get the probability 0.
        """
        warn_if_misaligned(X, y)
        earlier = getattr(self, "_model", None)
        if earlier is None:
            examples, _, labels = self._checked(X, y)
        else:
            check_consistent_length(X, y)
            examples, labels = Examples(self._new_samples(X)), column_or_1d(y, warn=True)
        known = [getattr(self, "classes_", None), classes, labels]
        every = unique_labels(*(part for part in known if part is not None))
        if earlier is not None and self.checkpoint is not None:
            raise ValueError(
                "a checkpoint follows one fit, not partial_fit; save the model instead"
            )
        weights = self._weights(labels, sample_weight, None if classes is None else every)
        self._fit(replace(examples, labels=numbered(labels), weights=weights), earlier)
        self._match_classes(every, json.loads(self._model.describe())["labels"])
        return self

    def _labelled(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Examples:
        examples = super()._labelled(X, y)
        return replace(
            examples, weights=self._weights(np.asarray(y).ravel(), sample_weight, self.classes_)
        )

    def _weights(
        self, y: Any, given: ArrayLike | None, classes: NDArray[Any] | None
    ) -> Floats | None:
        """Each row's weight. Unless more may come, ``classes`` are all that ``class_weight`` can name."""
        by_class = self.class_weight if isinstance(self.class_weight, dict) else None
        if given is None and by_class is None:
            return None
        weights = _check_sample_weight(given, y)
        if by_class is not None:
            if classes is not None and (unknown := set(by_class) - set(classes.tolist())):
                raise ValueError(
                    f"class_weight names {sorted(unknown, key=str)}, but the classes are {classes.tolist()}"
                )
            weights = weights * [by_class.get(label, 1.0) for label in y.tolist()]
        return np.asarray(weights, np.float32)

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        if isinstance(self.class_weight, dict):
            del settings["class_weight"]
        return settings


class KFlatsClassifier(_ByClass):
    """``k`` flats of dimension ``dim`` for each class; a row goes to the class of the nearest."""

    _method = "kflats-classifier"
    # Pickles of earlier releases lack this parameter.
    view: str | None = None

    def __init__(
        self,
        *,
        k: int | None = None,
        dim: int | None = None,
        restarts: int | None = None,
        through_origin: bool = False,
        view: str | None = None,
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.k = k
        self.dim = dim
        self.restarts = restarts
        self.through_origin = through_origin
        self.view = view
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint


class KRBMClassifier(_ByClass):
    """``k`` RBMs for each class; a row goes to the class that reconstructs it best."""

    _method = "krbm-classifier"
    # Pickles of earlier releases lack this parameter.
    view: str | None = None

    def __init__(
        self,
        *,
        k: int | None = None,
        dim: int | None = None,
        restarts: int | None = None,
        view: str | None = None,
        visible: str = "gaussian",
        start: str = "seeded",
        batch: int | str | None = None,
        rate: float | None = None,
        momentum: float | None = None,
        weight_decay: float = 0.0,
        sample_hidden: bool = False,
        epochs: int | None = None,
        tolerance: float | None = None,
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.k = k
        self.dim = dim
        self.restarts = restarts
        self.view = view
        self.visible = visible
        self.start = start
        self.batch = batch
        self.rate = rate
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.sample_hidden = sample_hidden
        self.epochs = epochs
        self.tolerance = tolerance
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint


class LinearSVM(Classifier):
    """A one-vs-rest linear SVM."""

    _method = "svm"

    def __init__(
        self,
        *,
        cost: float | None = None,
        solver: str = "dual",
        epochs: int | None = None,
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        checkpoint: FilePath | None = None,
    ) -> None:
        self.cost = cost
        self.solver = solver
        self.epochs = epochs
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.checkpoint = checkpoint
