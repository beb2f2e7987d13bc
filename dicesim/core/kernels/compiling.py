"""`kernel`, the one way to compile a function and keep it on disk.

Numba's `cache=True` will not do. It misses a change to a called function in another file, processes that
compile at once can corrupt its index, and it fails on import when it has nowhere to write. Replacing it takes
private parts of Numba, so pyproject.toml caps Numba's version.
"""

import copy
import hashlib
import itertools
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize, sigutils
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.types.containers import BaseNamedTuple, BaseTuple
from numba.extending import is_jitted, register_jitable

from dicesim.core.kernels import cache
from dicesim.core.kernels.sources import source_digest

_SETTINGS_THAT_CHANGE_CODE = (
    "BOUNDSCHECK",
    "DEBUGINFO_DEFAULT",
    "DEBUG_NRT",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
)


# Numba tells functions of one name apart by a count. Code from two processes must not share one, or a game
# that was edited could be linked to part of its earlier self.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


class _PartLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel, and so needs no optimising or machine code of its own.

    Numba would make both again at each level of calls, for all the levels below.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda *_: None
        return codegen


class _PartCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _PartLibrary(target.codegen(), "part"), *others)


_PART = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False, "pipeline_class": _PartCompiler}
inner = register_jitable(**_PART)
"""For a function that only kernels call, and that makes and returns no array, so counts no references."""
inlined = register_jitable(**_PART, forceinline=True)
"""The same, for what runs on nearly every throw."""


def kernel(closes_over: str = "", **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `njit`, with the GIL released. Nothing touches the disk until the function is first called.

    `closes_over` stands for all that a closure holds, which its key would otherwise miss.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        if function.__closure__ and not closes_over:
            raise TypeError(f"{function.__qualname__} cannot be a kernel: its key would miss its closure.")
        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        if is_jitted(dispatcher):  # It is not under NUMBA_DISABLE_JIT.
            dispatcher._cache = _KernelCache(dispatcher, closes_over)
            dispatcher.compile = dispatcher._cache.load_or_compile
        return dispatcher

    return decorate


class _KernelCache(NullCache):
    """One file for each signature of a function, and no index that could disagree with the files."""

    def __init__(self, dispatcher: Any, closes_over: str) -> None:
        self._dispatcher, self._closes_over = dispatcher, closes_over
        self._compile = dispatcher.compile

    def load_or_compile(self, signature: Any) -> Any:
        # Numba's lock comes first, and a caller's file before its callee's, so nothing waits in a circle.
        with global_compiler_lock:
            path = None if signature in self._dispatcher.overloads else self._path(signature)
            with cache.locked(path) if path and cache.read(path) is None else nullcontext():
                return self._compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache loads all of its compiler here, which takes longer than a small sweep.
        # Our kernels need only its runtime, but a user's game may call on anything.
        rtsys.initialize(context)
        if self._closes_over:
            context.refresh()
        if (path := self._path(signature)) and (content := cache.read(path)):
            with suppress(ImportError, AttributeError):  # It names a module or class that is not loaded.
                return CompileResult._rebuild(context, *pickle.loads(content))  # noqa: S301
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not _holds_addresses(result.library) and (path := self._path(signature)):
            cache.write(path, serialize.dumps(result._reduce()))

    def _path(self, signature: Any) -> Path | None:
        function = self._dispatcher.py_func
        if (sources := source_digest(function.__module__)) is None:
            return None
        key = _hash(
            sources, self._closes_over, _compiler(), self._dispatcher.targetctx.codegen().magic_tuple()
        )
        if (folder := cache.open_folder(f"{function.__module__}-{key}", config.CACHE_DIR)) is None:
            return None
        arguments = [_describe(argument) for argument in sigutils.normalize_signature(signature)[0]]
        variant = _hash(function.__code__.co_firstlineno, self._dispatcher.targetoptions, arguments)
        return folder / f"{function.__name__}-{variant}.bin"


def _holds_addresses(library: Any) -> bool:
    """Addresses mean nothing to another process. Numba makes some recursive calls through one."""
    names = (variable.name for variable in library._final_module.global_variables)
    return library.has_dynamic_globals or any(name.startswith(".numba.unresolved$") for name in names)


def _compiler() -> list[Any]:
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    return versions + [getattr(config, name) for name in _SETTINGS_THAT_CHANGE_CODE]


def _describe(kind: Any) -> Any:
    """A type's own name leaves out a named tuple's fields, whose order is compiled in."""
    if not isinstance(kind, BaseTuple):
        return str(kind)
    home = kind.instance_class.__module__ if isinstance(kind, BaseNamedTuple) else None
    return str(kind), home, getattr(kind, "fields", None), [_describe(member) for member in kind]


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
