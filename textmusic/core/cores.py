"""When a small model's step is worth a second core.

Attention over a long context takes half the time on two. But if the second core has other work,
every step waits for it, and takes several times as long as on one. Both give the same logits.
"""

import os
import time
from threading import get_ident

SHORT_CONTEXT = 224  # tokens, up to which sharing a step costs what it saves
STALL = 4  # times as long as the step before
REST_SECONDS = 0.2
TURN_SECONDS = 0.02  # within which another thread's step shows that pieces are written at once


def usable_cores() -> int:
    """Fewer than the machine has, in a container or under `taskset`."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SecondCore:
    """Whether it is free, judged by how steps go. One is shared by all pieces of a model."""

    def __init__(self) -> None:
        self.busy_until = 0.0 if usable_cores() > 1 else float("inf")
        self.last_thread, self.last_time = get_ident(), 0.0

    def helps(self, context: int) -> bool:
        thread, now = get_ident(), time.perf_counter()
        if thread != self.last_thread and now < self.last_time + TURN_SECONDS:
            self.busy_until = max(self.busy_until, now + REST_SECONDS)
        self.last_thread, self.last_time = thread, now
        return context > SHORT_CONTEXT and now > self.busy_until

    def took(self, seconds: float, usual: float) -> None:
        """Report a step that was shared, and one of like size."""
        if seconds > STALL * usual:
            self.busy_until = time.perf_counter() + REST_SECONDS
