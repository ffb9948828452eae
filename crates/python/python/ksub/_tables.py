"""Estimators that take data frames as they come, and what the classifiers among them share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import Bunch, get_tags
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from . import _native
from ._base import Examples, Floats
from ._classes import Classes
from ._frames import Table, blanks, coded, is_frame, is_numeric, names_of, picked
from ._rows import RowEstimator, checks, lend
from ._warnings import warn_if_misaligned

if TYPE_CHECKING:
    from typing import Self

Columns: TypeAlias = str | Sequence[str] | None

# The parameters that name columns, with the kind that each gives them.
KINDS = {"categorical": "category", "numeric": "number", "text": "text"}


class TableEstimator(RowEstimator):
    """An estimator of rows that also takes a frame's categories, text and blanks."""

    # Pickles of earlier releases lack these.
    categorical: Columns = None
    numeric: Columns = None
    text: Columns = None
    kinds_: dict[str, str] | None = None

    def _checked(self, X: Any, y: Any) -> tuple[Examples, Any, Any]:
        """The samples of a first fit, their cells, and ``y`` as a checked vector if it is needed."""
        needs_y = get_tags(self).target_tags.required
        given = self._given_kinds()
        if not is_frame(X):
            if given:
                raise ValueError("categorical, numeric and text name the columns of a data frame")
            checked = validate_data(self, X, y, **checks(X))
            rows, y = checked if needs_y else (checked, None)
            return self._examples(X, rows), rows, y
        names = names_of(X)
        if unknown := [name for name in given if name not in names]:
            raise ValueError(f"X has no columns {unknown}; it has {names}")
        validate_data(self, X, "no_validation" if y is not None else y, skip_check_array=True)
        rows, levels = self._cells(X, given)
        if needs_y:
            rows, y = check_X_y(rows, y, estimator=self, **checks(rows))
        else:
            rows = check_array(rows, estimator=self, **checks(rows))
        if not hasattr(self, "feature_names_in_") and not any(levels):
            return self._examples(X, rows), rows, y
        table = Table(lend(rows, X), list(zip(names, levels, strict=True)))
        return Examples(table, kinds=[given.get(name) for name in names]), rows, y

    def _like(self, examples: Examples, X: Any) -> Any:
        """More samples, with the columns of ``examples``."""
        if not isinstance(examples.samples, Table) or not is_frame(X):
            return lend(validate_data(self, X, reset=False, **checks(X)), X)
        columns = examples.samples.columns
        return self._table(X, {name: "number" if own is None else "text" for name, own in columns})

    def _table(self, frame: Any, kinds: dict[str, str]) -> Table:
        """The columns of ``frame`` that have these ``kinds``."""
        rows, levels = self._cells(picked(frame, list(kinds)), kinds)
        rows = check_array(rows, estimator=self, **checks(rows))
        return Table(lend(rows, frame), list(zip(kinds, levels, strict=True)))

    def _cells(self, frame: Any, kinds: dict[str, str]) -> tuple[Any, list[list[str] | None]]:
        as_text = {name for name, kind in kinds.items() if kind != "number"}
        if not as_text and all(map(is_numeric, frame.dtypes)):
            return frame, [None] * frame.shape[1]
        given = self._given_kinds()
        return coded(frame, as_text, {name for name in given if given[name] == "number"})

    def _given_kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for parameter, kind in KINDS.items():
            named = getattr(self, parameter)
            for name in [named] if isinstance(named, str) else [] if named is None else named:
                if kinds.setdefault(str(name), kind) != kind:
                    raise ValueError(f"the column {name!r} is given two kinds; keep one")
        return kinds

    def _new_samples(self, X: Any) -> Any:
        check_is_fitted(self)
        if self.kinds_ is None:
            return super()._new_samples(X)
        if is_frame(X) and (
            not hasattr(self, "feature_names_in_") or isinstance(X.columns[0], str)
        ):
            return self._table(X, self.kinds_)
        samples = super()._new_samples(X)
        if self.n_features_in_ == len(self.kinds_):
            return samples
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return Table(samples, [(str(name), None) for name in names])

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in super()._settings().items() if name not in KINDS}

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
        description = super()._adopt(model)
        self.kinds_ = description["kinds"]
        return description


class Classifier(Classes, TableEstimator):
    """A classifier of rows."""

    # Pickles of earlier releases lack this.
    importance_: dict[str, float] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learns the classes ``y`` of the rows of ``X``. In a data frame, a row may lack its class."""
        warn_if_misaligned(X, y)
        self._fit(self._labelled(X, y))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        return self._classes_of(self._labels(X))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Rows × classes of calibrated probabilities."""
        return self._shares(self._outputs("probabilities", X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Rows × classes of scores, higher being better; for two classes, the second's lead."""
        return self._decisions(self._outputs("scores", X))

    def reasons(self, X: ArrayLike, count: int = 3) -> NDArray[np.str_]:
        """Rows × ``count`` names of the columns that did most for each row's class; empty past the last."""
        samples = self._new_samples(X)
        return np.array(self._model.reasons(samples, count, self._threads())).T

    def out_of_fold(self, X: ArrayLike, y: ArrayLike, cv: int = 5) -> Bunch:
        """Each row's ``label`` and ``confidence`` by a model that has not seen its class, and whether
        that class is ``suspect``. The estimator itself stays as it is."""
        warn_if_misaligned(X, y)
        own = clone(self)
        examples = own._labelled(X, y)
        numbers, confidence, suspect = _native.out_of_fold(
            own._named_settings(), examples, cv, own._threads()
        )
        return Bunch(label=own._classes_of(numbers), confidence=confidence, suspect=suspect)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """``importance_`` in the order of ``feature_names_in_``, with 0 for a column that was left out."""
        if self.importance_ is None:
            raise AttributeError("only a classifier that was fitted on a table has importances")
        numbered = [f"column {place + 1}" for place in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered)
        return np.array([self.importance_.get(name, 0.0) for name in names])

    def _labelled(self, X: ArrayLike, y: Any) -> Examples:
        """``X`` and ``y`` to fit on. It learns ``classes_``."""
        gaps = blanks(y) if is_frame(X) and y is not None else np.zeros(0, bool)
        if not gaps.any():
            examples, _, y = self._checked(X, y)
            return replace(examples, labels=self._learn_classes(y))
        examples = self._checked(X, gaps)[0]
        names, known = self._learn_classes(np.array(np.asarray(y, object).ravel()[~gaps].tolist()))
        numbers = np.full(len(gaps), len(names), np.uintp)
        numbers[~gaps] = known
        return replace(examples, labels=([*names, ""], numbers))

    def _adopt(self, model: _native.Model) -> dict[str, Any]:
        description = super()._adopt(model)
        self.importance_ = description.get("importance")
        return description
