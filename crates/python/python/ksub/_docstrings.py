"""Each parameter's explanation, from the one declaration of the method's settings."""

import inspect
import re
import textwrap
from typing import Any

from . import _native

SETTING_NAMES = {"n_clusters": "k", "random_state": "seed"}

# The parameters that only Python has, or that it takes in more forms.
OWN = {
    "random_state": "Seeds the random choices. The same seed gives the same model on any number of threads.",
    "n_jobs": "Threads. None means all CPUs, or OMP_NUM_THREADS; -2 means all but one.",
    "verbose": "Show a progress bar on stderr.",
    "checkpoint": "A file to save progress in, each minute and on Ctrl-C. The same fit then resumes.",
    "method": 'What clusters the images: "krbm", "kflats" or "kmeans".',
    "map": "Lay the rows out in a plane, as ``embedding_``. ``place`` then puts new rows there.",
    "strays": "Find the training rows that belong to no cluster, as ``strays_``. It changes no cluster.",
    "tune": "Search the parameters that are left at None by cross-validation.",
    "impute": "Missing values take their column's training median, which the model stores.",
    "categorical": "Columns of a data frame to take as categories, whatever they hold.",
    "numeric": "Columns to take as numbers. Any other text in them is a blank.",
    "text": "Columns to take as free text.",
    "class_weight": '"balanced" lets rare classes count as much as common ones; a dictionary weighs each class.',
}


def parameters_section(kind: Any) -> str:
    """The section ``Parameters`` of an estimator's docstring, in numpydoc's form."""
    methods = ("krbm", "bow") if kind._method == "images" else (kind._method,)
    declared = dict(reversed([pair for name in methods for pair in _native.parameters(name)]))
    lines = ["Parameters", "----------"]
    for name, parameter in list(inspect.signature(kind.__init__).parameters.items())[1:]:
        text = " ".join((OWN.get(name) or declared[SETTING_NAMES.get(name, name)]).split())
        text = re.sub(r"--([a-z-]+)", lambda flag: f"``{flag[1].replace('-', '_')}``", text)
        lines.append(f"{name} : {parameter.annotation}, default={parameter.default!r}")
        lines.extend(textwrap.wrap(text, 88, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines)
