"""The one way this package compiles a hot loop."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, *, fastmath: bool = False) -> Any:
    """Compile with Numba on first call, as `@kernel` or `@kernel(fastmath=True)`.

    The machine code is kept beside the source, or in the user's cache when that folder is read-only.
    Numba notices edits to a kernel's own file only, so kernels that call each other share a file.

    Indices are not checked, and dividing by zero gives what NumPy gives. `fastmath` lets sums be
    reordered, and assumes that no value is NaN or infinite.
    """
    if function is None:
        return partial(kernel, fastmath=fastmath)
    jit = partial(
        cast(Any, numba).njit, nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True
    )
    try:
        return jit(function, cache=True)
    except RuntimeError:  # No folder can be written to, as in some containers.
        return jit(function)
