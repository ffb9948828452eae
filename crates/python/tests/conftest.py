import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def fixtures():
    return ROOT / "fixtures"


@pytest.fixture
def command(tmp_path):
    """Runs the built command, which KSUB may name, in a scratch folder."""
    binary = Path(os.environ.get("KSUB", ROOT / "target/debug/ksub")).resolve()

    def run(*arguments):
        line = [binary, *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(line, cwd=tmp_path))

    return run


@pytest.fixture
def planes():
    """Three noisy planes through the origin of ten columns, and each row's plane."""
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    x = np.einsum("nq,nqd->nd", random.normal(size=(300, 2)), random.normal(size=(3, 2, 10))[y])
    return (x + 0.02 * random.normal(size=x.shape)).astype(np.float32), y
