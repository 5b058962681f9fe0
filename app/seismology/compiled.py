"""Numba, as every sequential loop here uses it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call, keep the machine code on disk, and let other threads run."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
