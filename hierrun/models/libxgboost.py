"""Predict through XGBoost's C API, in the library that its Python package installs.

Importing that package takes a second, since it loads scikit-learn and pandas, and its checks cost
more than a small prediction. The API: https://xgboost.readthedocs.io/en/stable/c.html
"""

import ctypes
import functools
import importlib.util
import json
import math
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_ALL_TREES = {"iteration_begin": 0, "iteration_end": 0}
_PLAIN = {"training": False, "strict_shape": False, "missing": np.nan, **_ALL_TREES}
_VALUES, _MARGINS = (json.dumps({"type": kind, **_PLAIN}).encode() for kind in (0, 1))
_MATRIX = b'{"data": [%d, true], "shape": [%d, %d], "typestr": "%b", "version": 3}'
_FLOAT32 = np.dtype(np.float32).str.encode()
_THIS_THREAD = threading.local()


class LoadedTrees:
    """A model in the library's memory. Each call uses one thread, and many may call at once."""

    def __init__(self, content: bytes) -> None:
        library, self._handle = _library(), ctypes.c_void_p()
        _check(library.XGBoosterCreate(None, ctypes.c_uint64(0), ctypes.byref(self._handle)))
        _free_with(self, library.XGBoosterFree, self._handle)
        _check(library.XGBoosterSetParam(self._handle, b"nthread", b"1"))
        size = ctypes.c_uint64(len(content))
        _check(library.XGBoosterLoadModelFromBuffer(self._handle, content, size))

    def predict(self, X: NDArray[np.floating], *, margins: bool) -> NDArray[np.float64]:
        """A number for each row, or a row of them if the model has several outputs."""
        X = np.ascontiguousarray(X, dtype=np.float32)
        shape, dimensions = ctypes.POINTER(ctypes.c_uint64)(), ctypes.c_uint64()
        result = ctypes.POINTER(ctypes.c_float)()
        matrix = _MATRIX % (X.ctypes.data, *X.shape, _FLOAT32)
        outputs = map(ctypes.byref, (shape, dimensions, result))
        config = _MARGINS if margins else _VALUES
        proxy = _Proxy.of_this_thread().handle
        _check(_library().XGBoosterPredictFromDense(self._handle, matrix, config, proxy, *outputs))
        # The library keeps the result for each thread, until that thread's next call.
        sizes = shape[: dimensions.value]
        found = ctypes.string_at(result, ctypes.sizeof(ctypes.c_float) * math.prod(sizes))
        return np.frombuffer(found, np.float32).astype(np.float64).reshape(sizes)


class _Proxy:
    """Where the library notes a call's input. Making one costs as much as a small prediction."""

    def __init__(self) -> None:
        self.handle = ctypes.c_void_p()
        _check(_library().XGProxyDMatrixCreate(ctypes.byref(self.handle)))
        _free_with(self, _library().XGDMatrixFree, self.handle)

    @classmethod
    def of_this_thread(cls) -> "_Proxy":
        if not hasattr(_THIS_THREAD, "proxy"):
            _THIS_THREAD.proxy = cls()
        proxy: _Proxy = _THIS_THREAD.proxy
        return proxy


def _free_with(owner: object, free: Callable[..., int], handle: ctypes.c_void_p) -> None:
    # Not at exit, when another thread may still be predicting.
    weakref.finalize(owner, free, handle).atexit = False


@functools.cache
def _library() -> ctypes.CDLL:
    library = _open_library()
    library.XGBGetLastError.restype = ctypes.c_char_p
    return library


def _open_library() -> ctypes.CDLL:
    """Look where wheels put it, and then where conda does, as the Python package would."""
    package = importlib.util.find_spec("xgboost")
    name = "libxgboost.dylib" if sys.platform == "darwin" else "libxgboost.so"
    for folder in (*((package and package.submodule_search_locations) or ()), sys.base_prefix):
        with suppress(OSError):
            return ctypes.CDLL(str(Path(folder, "lib", name)))
    # The package knows rarer places, and explains what is missing, such as OpenMP.
    from xgboost.libpath import find_lib_path

    return ctypes.CDLL(find_lib_path()[0])


def _check(status: int) -> None:
    if status != 0:
        raise ValueError(_library().XGBGetLastError().decode(errors="replace").partition("\n")[0])
