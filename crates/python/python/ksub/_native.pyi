from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

__version__: str

_Floats: TypeAlias = NDArray[np.float32]
_Matrix: TypeAlias = _Floats | tuple[int, NDArray[np.uintp], NDArray[np.uint32], _Floats]
_Path: TypeAlias = str | PathLike[str]
_Images: TypeAlias = Sequence[NDArray[np.uint8]] | Sequence[_Path]

class RowModel:
    @staticmethod
    def fit(
        method: tuple[str, str],
        data: tuple[_Matrix, list[str] | None],
        labels: tuple[list[str], NDArray[np.uintp]] | None,
        more: tuple[_Matrix | None, _Floats | None, RowModel | None],
        threads: int,
        /,
    ) -> RowModel: ...
    def predict(self, x: _Matrix, threads: int) -> tuple[NDArray[np.uintp], float | None]: ...
    def outputs(
        self,
        kind: Literal["scores", "errors", "probabilities", "features"],
        x: _Matrix,
        threads: int,
    ) -> _Floats: ...
    def describe(self) -> str: ...
    def save(self, path: _Path) -> None: ...

class ImageModel:
    @staticmethod
    def fit(
        settings: str, images: _Images, labels: tuple[list[str], list[int]], threads: int, /
    ) -> tuple[ImageModel, list[str]]: ...
    def outputs(
        self, kind: Literal["scores", "probabilities", "features"], images: _Images, threads: int
    ) -> _Floats: ...
    def describe(self) -> str: ...
    def save(self, path: _Path) -> None: ...

def load(path: _Path) -> RowModel | ImageModel: ...
def class_order(names: list[str]) -> list[int] | None: ...
def list_images(source: _Path) -> list[tuple[Path, str | None]]: ...
