"""Model files, as estimators."""

import json
import os
from typing import Any

from . import _native
from ._base import FilePath
from ._classes import Classes
from ._classifiers import KFlatsClassifier, KMetricsClassifier, KRBMClassifier, LinearSVM
from ._clusterers import KRBM, RBM, KFlats, KMeans
from ._docstrings import SETTING_NAMES
from ._images import ImageClassifier, ImageClusterer

KINDS = (
    KRBM,
    KFlats,
    KMeans,
    RBM,
    KMetricsClassifier,
    KFlatsClassifier,
    KRBMClassifier,
    LinearSVM,
    ImageClassifier,
)


def load(path: FilePath) -> Any:
    """The fitted estimator of a model file from ``save`` or the command.

    Its parameters are the settings that were used. A file holds no training rows, so a clusterer
    has no ``labels_``. Class names that all spell integers become integers.
    """
    os.stat(path)
    model = _native.Model.load(path)
    description = json.loads(model.describe())
    method, settings = description["method"].removesuffix("-words"), description["settings"]
    settings["map"] = description.get("has_map", False)
    if method == "pixels":
        raise ValueError(f"{path}: a pixel model has no estimator; apply it with `ksub predict`")
    if description["takes_images"] and method != "bow":
        estimator: Any = ImageClusterer(method=method)
    else:
        estimator = next(kind for kind in KINDS if kind._method == method)()
    keys = {name: SETTING_NAMES.get(name, name) for name in estimator.get_params()}
    estimator.set_params(**{name: settings[key] for name, key in keys.items() if key in settings})
    estimator._adopt(model)
    if isinstance(estimator, Classes):
        estimator._load_classes(description["labels"])
    return estimator
