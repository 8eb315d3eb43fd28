"""Workers on a Dask cluster, through joblib's backend. Importing this needs the `dask` extra."""

import pickle
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from distributed import Client, KilledWorker
from distributed.protocol.pickle import dumps
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from megc_bench.baselines.registry import explain
from megc_bench.baselines.workers import Call, Crashed, Results, Watcher, one_thread, unsendable, unwatched
from megc_bench.errors import InputError


class _Parcel:
    """A call as bytes, so that the scheduler need not import a plug-in."""

    def __init__(self, place: int, call: Call) -> None:
        self.place, self.folders = place, list(sys.path)
        try:
            self.call = dumps(call)  # type: ignore[no-untyped-call]
        except (TypeError, pickle.PicklingError) as error:
            raise unsendable(str(error)) from error

    def __call__(self) -> tuple[int, Any]:
        sys.path.extend([folder for folder in self.folders if folder not in sys.path])
        try:
            call = pickle.loads(self.call)
        except (ImportError, AttributeError) as error:
            raise unsendable(explain(error)) from error
        with one_thread():
            return self.place, call()


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Given one worker, joblib would run the calls here; given none yet, it would give up."""
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        """joblib is never told of a task that Dask gave up on, and would wait for ever."""

        def tell(future: Future[Any]) -> None:
            if isinstance(error := future.exception(), KilledWorker):
                callback([(parcel.place, Crashed()) for parcel, _, _ in func.items])
            elif error is not None:
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(tell)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise InputError(f"The Dask cluster failed: {out!r}. Mend it, and run again to resume.")
        return super().retrieve_result_callback(out)


class Cluster:
    """Its workers must see the same files at the same paths."""

    def __init__(self, address: str) -> None:
        try:
            client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._client: Any = client
        self.count = _Backend(client=client).effective_n_jobs(-1)

    def run(self, calls: Sequence[Call], watch: Watcher = unwatched) -> Results:
        parcels = [delayed(_Parcel(place, call))() for place, call in enumerate(calls)]
        backend = _Backend(client=self._client)
        yield from Parallel(-1, backend, return_as="generator_unordered", batch_size=1, pre_dispatch="all")(
            parcels
        )

    def close(self) -> None:
        self._client.close()
