"""Where calls run: in this process, or on local worker processes.

Each `run` yields (place in the list, result) as calls finish, starting them in the order given.
A call that kills its worker yields `Crashed`, and the others go on.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe
from typing import Any, Protocol

import cv2
from threadpoolctl import threadpool_limits

from megc_bench.errors import InputError

Call = Callable[[], Any]
Results = Generator[tuple[int, Any], None, None]
Watcher = Callable[[int, int], None]
"""Takes a running call's place, and the number that it last gave to `report`."""

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "OPENCV_FOR_THREADS")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES} | {"VECLIB_MAXIMUM_THREADS": "1"}
_POLL_SECONDS = 0.2
_FEEDER_SECONDS = 2.0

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
    gc.set_threshold(20_000)  # the imports to come make many objects and little garbage
    cv2.setNumThreads(1)
    _listener.set(tell_parent)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, so that Ctrl-C during its start-up prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it later, and starting it lifts the block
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
    """joblib's worker processes, started when first needed. None takes every core."""

    def __init__(self, jobs: int | None) -> None:
        from joblib import cpu_count

        self.count: int = jobs or cpu_count()
        self._lanes: dict[int, _Lane] = {}
        self._other_threads = set(threading.enumerate())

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
                    raise unsendable(str(error.__cause__ or error)) from error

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
        # loky does not wait for the daemon threads that free its semaphores. If Python exits while one is
        # at it, the user is warned of a leak. One that was still sending a call never ends.
        deadline = time.monotonic() + _FEEDER_SECONDS
        for thread in set(threading.enumerate()) - self._other_threads:
            if thread.name == "QueueFeederThread":
                thread.join(deadline - time.monotonic())


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use every core.")


def unsendable(trace: str) -> InputError:
    cause = trace.strip('"\n ').splitlines()[-1]
    return InputError(
        f"The method cannot be sent to a worker: {cause}. Keep it importable there, and open files "
        "and load models inside `features`, not in `__init__`."
    )
