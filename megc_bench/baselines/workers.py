"""Where calls run: in this process, on local worker processes, or on a Dask cluster.

Each `run` yields (place in the list, result) as calls finish, starting them in the order given.
A call that kills its worker yields `Crashed`, and the others go on.
"""

import os
import pickle
import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection, Pipe
from typing import Any, Protocol

import cv2
from threadpoolctl import threadpool_limits

from megc_bench.baselines.registry import explain
from megc_bench.errors import InputError

Call = Callable[[], Any]
Results = Generator[tuple[int, Any], None, None]
Watcher = Callable[[int, int], None]
"""Takes a running call's place, and the number that it last gave to `report`."""

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "OPENCV_FOR_THREADS")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES} | {"VECLIB_MAXIMUM_THREADS": "1"}
_POLL_SECONDS = 0.2

_listener: ContextVar[Callable[[int], None] | None] = ContextVar("listener", default=None)


def report(count: int) -> None:
    """Say how far the running call has come."""
    if listener := _listener.get():
        listener(count)


def unwatched(place: int, count: int) -> None:
    pass


class Crashed:
    """The result of a call whose worker died."""

    reason = "It crashed its worker process, or ran out of memory."


class Workers(Protocol):
    count: int

    def run(self, calls: Sequence[Call], watch: Watcher = unwatched) -> Results: ...

    def close(self) -> None: ...


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold OpenCV and BLAS to one thread, so that sums come out the same wherever they run."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)


class ThisProcess:
    count = 1

    def run(self, calls: Sequence[Call], watch: Watcher = unwatched) -> Results:
        place = 0
        token = _listener.set(lambda count: watch(place, count))
        try:
            with one_thread():
                for place, call in enumerate(calls):
                    yield place, call()
        finally:
            _listener.reset(token)

    def close(self) -> None:
        pass


def _start_worker(line: Connection) -> None:
    """`line` carries reports to the parent, and closes when the parent dies, even by SIGKILL."""
    last = 0.0

    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            line.recv()
        os._exit(1)

    def tell_parent(count: int) -> None:
        nonlocal last
        if time.monotonic() - last > _POLL_SECONDS:
            last = time.monotonic()
            line.send(count)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    threading.Thread(target=leave_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    _listener.set(tell_parent)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, so that Ctrl-C during its start-up prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _flushed(call: Call) -> Any:
    try:
        return call()
    finally:
        sys.stdout.flush()


class _Lane:
    """One worker with an executor to itself, so that a crash names its call and harms no other."""

    def __init__(self) -> None:
        from joblib.externals import loky

        self._line, self._far_end = Pipe()
        # loky starts a new interpreter. A fork could hang on OpenCV's threads.
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(self._far_end,), env=_ONE_THREAD
        )

    def submit(self, call: Call) -> Any:
        self.reported()
        with _interrupts_held():
            return self._executor.submit(_flushed, call)

    def reported(self) -> int:
        """The latest report that is unread, or 0."""
        count = 0
        while self._line.poll():
            count = self._line.recv()
        return count

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._line.close()
        self._far_end.close()


class LocalWorkers:
    """joblib's worker processes, started when first needed."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._lanes: dict[int, _Lane] = {}

    def run(self, calls: Sequence[Call], watch: Watcher = unwatched) -> Results:
        from joblib.externals.loky.process_executor import BrokenProcessPool, TerminatedWorkerError

        waiting, idle = deque(enumerate(calls)), deque(range(self.count))
        running: dict[Any, tuple[int, int]] = {}
        finished: list[tuple[int, Any]] = []
        while waiting or running or finished:
            while waiting and idle:
                (place, call), slot = waiting.popleft(), idle.popleft()
                running[self._submit(slot, call)] = place, slot
            yield from finished  # only now, so that no worker waits on the caller
            finished = []
            done, busy = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            for place, slot in (running[future] for future in busy):
                watch(place, self._lanes[slot].reported())
            for future in done:
                place, slot = running.pop(future)
                idle.append(slot)
                try:
                    finished.append((place, future.result()))
                except TerminatedWorkerError:
                    self._lanes.pop(slot).close()
                    finished.append((place, Crashed()))
                except (BrokenProcessPool, pickle.PicklingError) as error:
                    raise _unsendable(str(error.__cause__ or error)) from error

    def _submit(self, slot: int, call: Call) -> Any:
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        if slot not in self._lanes:
            self._lanes[slot] = _Lane()
        try:
            return self._lanes[slot].submit(call)
        except TerminatedWorkerError:  # it was killed while idle, which is no call's fault
            self._lanes.pop(slot).close()
            return self._submit(slot, call)

    def close(self) -> None:
        while self._lanes:
            self._lanes.popitem()[1].close()


def _unsendable(trace: str) -> InputError:
    cause = trace.strip('"\n ').splitlines()[-1]
    return InputError(
        f"The method cannot be sent to a worker: {cause}. Keep it importable there, and open files "
        "and load models inside `features`, not in `__init__`."
    )


class _Parcel:
    """A call as bytes, so that the scheduler need not import a plug-in. Dask names the task after it."""

    def __init__(self, place: int, call: Call) -> None:
        from distributed.protocol.pickle import dumps

        self.__name__ = f"megc_call_{place}_"
        self.place, self.folders = place, list(sys.path)
        try:
            self.call = dumps(call)  # type: ignore[no-untyped-call]
        except (TypeError, pickle.PicklingError) as error:
            raise _unsendable(str(error)) from error

    def __call__(self) -> tuple[int, Any]:
        sys.path.extend([folder for folder in self.folders if folder not in sys.path])
        try:
            call = pickle.loads(self.call)
        except (ImportError, AttributeError) as error:
            raise _unsendable(explain(error)) from error
        with one_thread():
            return self.place, call()


class Cluster:
    """A Dask cluster, through joblib's backend. Its workers must see the same files at the same paths."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs Dask. Run `pip install 'megc-bench[dask]'`.") from error
        try:
            self._client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self.count = max(2, sum(self._client.nthreads().values()))  # type: ignore[no-untyped-call]

    def run(self, calls: Sequence[Call], watch: Watcher = unwatched) -> Results:
        from distributed import KilledWorker
        from joblib import Parallel, delayed, parallel_config

        waiting = {place: _Parcel(place, call) for place, call in enumerate(calls)}
        while waiting:
            with parallel_config(backend="dask", client=self._client) as config:
                # With one worker joblib would run the calls here, and with none it would not wait for any.
                config["backend"].effective_n_jobs = lambda n_jobs: self.count
                parallel = Parallel(-1, return_as="generator_unordered", batch_size=1, pre_dispatch="all")
                try:
                    for place, result in parallel([delayed(parcel)() for parcel in waiting.values()]):
                        del waiting[place]
                        yield place, result
                except KilledWorker as error:
                    place = int(re.findall(r"megc_call_(\d+)_", str(error.task))[0])
                    del waiting[place]
                    yield place, Crashed()

    def close(self) -> None:
        self._client.close()
