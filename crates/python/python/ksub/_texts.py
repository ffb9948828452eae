"""Texts that describe the rows, and are no features."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._frames import blanks, is_frame, names_of, picked

Texts: TypeAlias = str | Iterable[str | None] | None


def described(X: Any, texts: Any) -> tuple[Any, list[str] | None]:
    """``X`` without the column that ``texts`` may name, and a text for each row.

    A pandas series is paired with a pandas frame by their indexes.
    """
    if texts is None:
        return X, None
    if isinstance(texts, str):
        if not is_frame(X) or texts not in names_of(X):
            raise ValueError(f"X has no column {texts!r}; give describe_by a text for each row")
        others = [name for name in names_of(X) if name != texts]
        X, texts = picked(X, others), X[X.columns[names_of(X).index(texts)]]
    elif hasattr(X, "iloc") and hasattr(texts, "iloc") and not texts.index.equals(X.index):
        if len(texts) != len(X) or not X.index.is_unique or not X.index.isin(texts.index).all():
            raise ValueError("describe_by has another index than X; give it the same, or a list")
        texts = texts.loc[X.index]
    values = texts if hasattr(texts, "iloc") else np.fromiter(texts, object)
    return X, ["" if gap else str(text) for text, gap in zip(values, blanks(values), strict=True)]
