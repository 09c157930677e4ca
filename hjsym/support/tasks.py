"""Long runs: the same tasks in this process, on local cores, on any executor or on Dask, saved as they finish."""

import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from itertools import islice
from queue import SimpleQueue
from threading import Lock, Thread, current_thread, main_thread
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from hjsym.errors import InputError, shown
from hjsym.numeric.exact import Typed, whole
from hjsym.support.files import PathLike, as_path
from hjsym.support.journal import Journal
from hjsym.support.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")
Finished: TypeAlias = Generator[tuple[int, Any], None, None]

MAX_WORKERS = 1024
CONNECT_SECONDS = 10.0
POOL_SECONDS = 2.0  # shorter work does not pay for starting processes
SAVE_SECONDS = 1.0  # a run that is younger than this leaves no automatic journal
_IN_FLIGHT = 4096
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Running(TypedDict, total=False):
    """Where a long run is done and saved: the keywords that `run_tasks` and its callers share."""

    workers: Typed | None
    executor: Executor | None
    scheduler: str | None
    journal: PathLike | Literal[False] | None


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    workers: Typed | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    journal: PathLike | Literal[False] | None = None,
    description: str = "tasks",
    seconds: float = 0.0,
    traits: Iterable[object] = (),
) -> list[Result]:
    """`[function(task) for task in tasks]`, wherever it is computed.

    `function` is a module-level function or a `partial` of one, and depends on its arguments alone.
    Results are made of numbers, strings, lists, dicts and numpy arrays; a saved tuple comes back as a list.

    By default the work moves to all local cores once it proves long, or at once if the forecast `seconds` is.
    `journal` is a file that keeps the results. Without one, a long run keeps them in the user's cache folder
    until it ends, so the same call resumes it; False saves nothing. A journal is known by the function, the tasks and
    any further `traits`.
    """
    listed = list(tasks)
    count = _checked(workers, executor, scheduler)
    with _Results(journal, function, listed, *traits) as results:
        pending = [(number, task) for number, task in enumerate(listed) if number not in results.found]
        if executor is not None:
            finished = _submitted(executor, function, pending)
        elif scheduler is not None:
            finished = _on_dask(scheduler.strip(), function, pending)
        else:
            finished = _locally(count, function, pending, seconds * len(pending) / max(1, len(listed)))
        with closing(finished):
            for number, result in progress(finished, description, len(pending)):
                results.add(number, result)
        return [results.found[number] for number in range(len(listed))]


class _OneThread:
    """Threads inside BLAS cost CPU time on small matrices, and their number changes the order of sums."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._limits: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        # The limit belongs to the process, so the last of several threads to leave is the one that lifts it.
        with self._lock:
            self._limits = self._limits if self._users else _thread_pools(len(sys.modules)).limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limits.restore_original_limits()


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """Finding the libraries takes milliseconds, and they change only with the number of `modules` imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


one_thread = _OneThread()


def _checked(workers: Typed | None, executor: Executor | None, scheduler: str | None) -> int | None:
    choices = {"workers": workers, "executor": executor, "scheduler": scheduler}
    given = [name for name, choice in choices.items() if choice is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each say where the work is done; give only one")
    if executor is not None and not isinstance(executor, Executor):
        remedy = "give a concurrent.futures.Executor (for Dask, client.get_executor())"
        raise InputError(f"executor={shown(executor)} is not an executor; {remedy}")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"scheduler={shown(scheduler)} is not an address; write it as tcp://HOST:PORT")
    return None if workers is None else whole(workers, name="workers", most=MAX_WORKERS)


class _Results:
    """The results so far, and their copy on disk."""

    def __init__(self, journal: PathLike | Literal[False] | None, *job: object) -> None:
        self.found: dict[int, Any] = {}
        self._unsaved: dict[int, Any] = {}
        self._start, self._is_automatic, self._is_open = time.monotonic(), journal is None, False
        self._journal: Journal | None = None
        if journal is not False:
            self._journal = Journal(None if journal is None else as_path(journal), *job)
            if not self._is_automatic or os.path.isfile(self._journal.path):
                self._save()

    def add(self, number: int, result: Any) -> None:
        self.found[number] = self._unsaved[number] = result
        if self._is_open or time.monotonic() - self._start > SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        if self._journal is None:
            return
        try:
            if not self._is_open:
                if self._is_automatic:
                    self._journal.path.parent.mkdir(parents=True, exist_ok=True)
                self.found |= self._journal.resume()
                self._is_open = True
            self._journal.save(self._unsaved)
            self._unsaved.clear()
        except (InputError, OSError) as error:
            if not self._is_automatic:
                raise
            # Nobody asked for this file, so its failure must not end the run.
            print(f"hjsym: this run cannot be resumed if it is stopped: {error}", file=sys.stderr)
            self._journal = None

    def __enter__(self) -> "_Results":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._journal and self._is_automatic and self._is_open and error_type is None:
            self._journal.path.unlink(missing_ok=True)


def _locally(workers: int | None, function: Callable[[Any], Any], pending: list[Any], forecast: float) -> Finished:
    done, start = 0, time.monotonic()
    while done < len(pending):
        if len(pending) - done > 1 and (workers or forecast > POOL_SECONDS):
            workers = workers or _cores()
            if workers > 1:
                with _pool(min(workers, len(pending) - done)) as pool:
                    # Killing the pool fails its futures, which is an error if they were cancelled first.
                    yield from _submitted(pool, function, pending[done:], cancel=False)
                return
        number, task = pending[done]
        yield number, function(task)
        done += 1
        elapsed = time.monotonic() - start
        # The first moments go to imports and say little about the rest.
        forecast = elapsed / done * (len(pending) - done) if elapsed > POOL_SECONDS / 4 else 0.0


def _cores() -> int:
    from multiprocessing import current_process, parent_process

    from loky import cpu_count

    # Inside someone else's pool the cores are already shared out.
    return 1 if parent_process() or current_process().daemon else int(cpu_count())


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    """Unlike multiprocessing's, loky's workers neither fork this process nor run the user's script again."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_serve_parent, env=_ONE_THREAD)
    try:
        with _uninterrupted():  # the first task starts the workers, and they inherit this while they load
            pool.submit(int)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    with ExitStack() as stack:
        if current_thread() is main_thread():  # no other may set a handler
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _submitted(executor: Executor, function: Callable[[Any], Any], pending: list[Any], cancel: bool = True) -> Finished:
    waiting = iter(pending)
    flying: dict[Future[Any], int] = {}
    landed: SimpleQueue[Future[Any]] = SimpleQueue()
    try:
        while True:
            for number, task in islice(waiting, _IN_FLIGHT - len(flying)):
                future = executor.submit(function, task)
                flying[future] = number
                future.add_done_callback(landed.put)
            if not flying:
                return
            future = landed.get()
            yield flying.pop(future), future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise _lost(error) from error
    finally:
        if cancel:
            for future in flying:
                future.cancel()


def _lost(error: BaseException) -> InputError:
    reason = f"{type(error).__name__}; were they stopped, or out of memory?"
    return InputError(f"the workers were lost ({reason}); run the same job again to resume it")


def _on_dask(address: str, function: Callable[[Any], Any], pending: list[Any]) -> Finished:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('a scheduler needs Dask; install it with: pip install "hjsym[cluster]"') from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        remedy = "start one with `dask scheduler` and give its address as tcp://HOST:PORT"
        raise InputError(f"no Dask scheduler answers at {shown(address)} ({error}); {remedy}") from None
    with client:
        if pending and not client.nthreads():
            print(f"hjsym: waiting for a worker; start one with: dask worker {address}", file=sys.stderr)
        try:
            yield from _submitted(client.get_executor(pure=False), function, pending)
        except (KilledWorker, OSError) as error:
            raise _lost(error) from error
