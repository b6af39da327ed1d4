"""Work that every process of a run needs the whole of, of which each does a share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")


def _place() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def shared_map(work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    rank, processes = _place()
    shares = [[work(item) for item in items[rank::processes]]] * processes
    if processes > 1:
        distributed.all_gather_object(shares, shares[0])
    return [shares[index % processes][index // processes] for index in range(len(items))]


def shared_in_place(work: Callable[[Tensor], Tensor], tensors: Sequence[Tensor]) -> None:
    """Replace each of the contiguous `tensors` with what `work` makes of it."""
    rank, processes = _place()
    by_size = sorted(tensors, key=torch.numel)
    for tensor in by_size[rank::processes]:
        tensor.copy_(work(tensor))
    if processes > 1:
        sendings = [
            distributed.broadcast(tensor, index % processes, async_op=True)
            for index, tensor in enumerate(by_size)
        ]
        for sending in filter(None, sendings):
            sending.wait()
