"""The classifiers of rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import validate_data

from ._base import Floats, Seed
from ._classes import Classes
from ._health import warn_if_misaligned
from ._rows import CHECKS, RowEstimator, lend

if TYPE_CHECKING:
    from typing import Self


class _Classifier(Classes, RowEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learns the classes ``y`` of the rows of ``X``."""
        warn_if_misaligned(X, y)
        rows, y = validate_data(self, X, y, **CHECKS)
        self._fit(rows, self._learn_classes(y))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        rows = self._new_rows(X)
        return self._classes_of(self._model.predict(rows, self._threads())[0])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Rows × classes of scores, higher being better; for two classes, the second's lead."""
        return self._decisions(self._outputs("scores", X))


class KMetricsClassifier(_Classifier):
    """Discriminative k-metrics: an RBF SVM's accuracy at a fraction of its cost.

    Each class has ``k`` metrics of ``dim`` rows. ``tune`` searches the unset parameters by
    cross-validation. ``ksub train kmetrics --help`` describes every parameter.
    """

    _method = "kmetrics"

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
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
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
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, unlabelled: ArrayLike | None = None) -> Self:
        """Learns the classes ``y`` of the rows of ``X``, which first spread to any ``unlabelled`` rows."""
        warn_if_misaligned(X, y)
        rows, y = validate_data(self, X, y, **CHECKS)
        more = (
            None
            if unlabelled is None
            else lend(validate_data(self, unlabelled, reset=False, **CHECKS))
        )
        self._fit(rows, self._learn_classes(y), more)
        return self


class KFlatsClassifier(_Classifier):
    """``k`` flats of dimension ``dim`` for each class; a row goes to the class of the nearest.

    ``ksub train kflats --help`` describes every parameter.
    """

    _method = "kflats-classifier"

    def __init__(
        self,
        *,
        k: int | None = None,
        dim: int | None = None,
        restarts: int | None = None,
        through_origin: bool = False,
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.dim = dim
        self.restarts = restarts
        self.through_origin = through_origin
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs


class KRBMClassifier(_Classifier):
    """``k`` RBMs for each class; a row goes to the class that reconstructs it best.

    ``ksub train krbm --help`` describes every parameter.
    """

    _method = "krbm-classifier"

    def __init__(
        self,
        *,
        k: int | None = None,
        dim: int | None = None,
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
        tune: bool = False,
        idf: bool = False,
        standardize: bool = False,
        pca: int | None = None,
        normalize: bool = False,
        impute: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.dim = dim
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
        self.tune = tune
        self.idf = idf
        self.standardize = standardize
        self.pca = pca
        self.normalize = normalize
        self.impute = impute
        self.random_state = random_state
        self.n_jobs = n_jobs


class LinearSVM(_Classifier):
    """A one-vs-rest linear SVM. ``ksub train svm --help`` describes every parameter."""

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
        random_state: Seed = 0,
        n_jobs: int | None = None,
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
        self.random_state = random_state
        self.n_jobs = n_jobs
