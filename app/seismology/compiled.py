"""Numba, as every sequential loop here uses it.

Numba's own cache misses an edit to a function or constant in another file, and raises where it
finds no writable folder. Ours names each piece of machine code by everything that went into it.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, compiler, serialize, types
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_VERSIONS = sys.implementation.cache_tag, numba.__version__, np.__version__
_LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}  # their versions stand for their code


def compiled(function: Function) -> Function:
    """Compile on first call, keep the machine code on disk, and let other threads run."""
    return _compiled(function)


def compiled_sums(function: Function) -> Function:
    """As `compiled`, but free to reorder arithmetic, so that sums run several terms at a time."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp"})


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _MachineCode(dispatcher)
    return cast(Function, dispatcher)


class _MachineCode(caching.NullCache):
    """One file per compilation. Where none can be written, each process compiles for itself."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            parts = pickle.loads(self._file(sig, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return cast(Any, compiler.CompileResult)._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses in this process
            return
        with suppress(OSError):
            file = self._file(sig, cres.codegen)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(uuid.uuid4().hex)
            draft.write_bytes(cast(Any, serialize).dumps(cres._reduce()))
            draft.replace(file)

    def _file(self, signature: Any, codegen: Any) -> Path:
        inputs = _VERSIONS, codegen.magic_tuple(), signature, self._dispatcher
        digest = hashlib.sha256(repr(_describe(inputs, (), set())).encode()).hexdigest()
        return _folder() / f"{self._dispatcher.__name__}-{digest[:32]}.nbc"


def _folder() -> Path:
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(given)
    try:
        Path.home()
    except RuntimeError as error:  # a container may run as a user that has no entry
        raise FileNotFoundError from error
    return user_cache_path("quakecast") / "compiled"


def _describe(value: Any, names: tuple[str, ...], seen: set[object]) -> object:
    """All that Numba builds into a function that uses `value`, the same in every process.

    `names` are the globals and attributes that the function mentions. Paths and line numbers are
    left out, so moving code or editing a comment compiles nothing.
    """

    def each(*values: object) -> list[object]:
        return [_describe(part, names, seen) for part in values]

    match value:
        case numba.core.dispatcher.Dispatcher():
            return each(*sorted(value.targetoptions.items()), value.py_func)
        case FunctionType() if _is_ours(value.__module__) and value not in seen:
            seen.add(value)
            names = tuple(_names(value.__code__))
            used = [value.__globals__.get(name) for name in names]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            own = value.__module__, value.__qualname__, value.__code__, value.__defaults__
            return each(*own, *used, *cells)
        case CodeType():
            code = value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
            return code, each(*value.co_consts)
        case ModuleType() if _is_ours(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            return each(*map(vars(value).get, names))
        case types.BaseTuple():
            return str(value), getattr(value, "fields", None), each(*cast(Any, value).types)
        case types.Type():
            return str(value)
        case np.ndarray():
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        case EnumMeta():
            return list(value)
        case tuple():
            return getattr(value, "_fields", None), each(*value)
        case set() | frozenset():
            return sorted(map(repr, value))
        case _ if hasattr(value, "__name__"):
            fields = getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
            return getattr(value, "__module__", None), value.__name__, fields
    return value


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES
