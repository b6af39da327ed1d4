"""Keeping freed memory for the next step."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's `mallopt` parameters
_LARGEST_KEPT, _MOST_KEPT = 2**25, 2**30  # bytes. The first is the most that glibc allows.


def keep_freed_memory() -> None:
    """glibc hands a step's tensors back to the system, and the next step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT)
        libc.mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
