"""VLFeat's dense SIFT in its flat-window mode, through ctypes (Debian: libvlfeat-dev)."""

import ctypes
import ctypes.util
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class _Filter(ctypes.Structure):
    """The leading fields of VlDsiftFilter, whose accessors are inline and so not exported."""

    _fields_ = (
        ("geometry", ctypes.c_int * 13),
        ("use_flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("count", ctypes.c_int),
        ("columns", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(ctypes.util.find_library("vl") or "libvl.so")
    pointer, size, real = ctypes.c_void_p, ctypes.c_uint64, ctypes.c_double
    library.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    library.vl_dsift_process.argtypes = (pointer, pointer)
    library.vl_imsmooth_f.argtypes = (pointer, size, pointer, size, size, size, real, real)
    return library


def smooth(levels: NDArray[np.uint8], sigma: float) -> Floats:
    """The image in 0..1, blurred by a Gaussian."""
    image = np.ascontiguousarray(levels, dtype=np.float32) / np.float32(255)
    blurred = np.empty_like(image)
    height, width = image.shape
    _library().vl_imsmooth_f(
        blurred.ctypes.data, width, image.ctypes.data, width, height, width, sigma, sigma
    )
    return blurred


class DenseSift:
    """A filter for images of one height and width."""

    def __init__(self, shape: tuple[int, ...], bin_size: int, step: int) -> None:
        self._filter = _library().vl_dsift_new_basic(shape[1], shape[0], step, bin_size)
        self._filter.contents.use_flat_window = 1

    def __del__(self) -> None:
        _library().vl_dsift_delete(self._filter)

    def process(self, image: Floats) -> None:
        """Computes the descriptors of a contiguous image."""
        _library().vl_dsift_process(self._filter, image.ctypes.data)

    def descriptors(self) -> Floats:
        """A copy of the last image's descriptors."""
        state = self._filter.contents
        view = np.ctypeslib.as_array(state.descriptors, (state.count, state.columns))
        return np.array(view, dtype=np.float32)

    def centres(self) -> Floats:
        """Their x and y, in pixels."""
        state = self._filter.contents
        frames = np.ctypeslib.as_array(state.frames, (state.count, 4))
        return np.array(frames[:, :2], dtype=np.float32)
