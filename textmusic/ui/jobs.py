"""Work that takes a while. It goes on when a connection drops, and its result waits."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import BoundedSemaphore
from typing import Any

from ..core.theory import MusicError

AT_ONCE, WAITING = 2, 32
MOST_BARS_WRITTEN = 6000  # by one job, in all its draws


class Job:
    future: Future[Any]

    def __init__(self) -> None:
        self.bars, self.stopped = 0, False

    def on_bar(self, done: int) -> None:
        if self.stopped:
            raise MusicError("stopped")
        if done > MOST_BARS_WRITTEN:
            raise MusicError("the piece would not come to an end: give it a length")
        self.bars = done

    def stop(self) -> None:
        self.stopped = True


class Jobs:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(AT_ONCE, "studio")
        self._places = BoundedSemaphore(AT_ONCE + WAITING)

    def start(self, work: Callable[[Job], object]) -> Job:
        if not self._places.acquire(blocking=False):
            raise MusicError("the studio is busy: try again in a minute")
        job = Job()
        job.future = self._pool.submit(work, job)
        job.future.add_done_callback(lambda _: self._places.release())
        return job
