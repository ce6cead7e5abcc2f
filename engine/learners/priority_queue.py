"""A queue of pairs by priority, which kernels can use. It is a binary heap."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Counts, Floats
from engine.compiled import Record, kernel


class QueueSize(Record):
    pairs: int


class PriorityQueue(NamedTuple):
    size: QueueSize
    heap: Counts
    place: Counts
    """By pair, where it is in the heap, or NONE."""
    priority: Floats
    """By pair."""


def empty_queue(pairs: int) -> PriorityQueue:
    heap, place = np.zeros(pairs, np.int64), np.full(pairs, NONE, np.int64)
    return PriorityQueue(QueueSize(), heap, place, np.zeros(pairs))


@kernel
def insert(queue: PriorityQueue, pair: int, priority: float) -> None:
    """A pair that is in the queue already keeps the higher of its two priorities."""
    place = queue.place[pair]
    if place == NONE:
        place = queue.size.pairs
        queue.size.pairs += 1
    elif priority <= queue.priority[pair]:
        return
    queue.priority[pair] = priority
    while place > 0 and queue.priority[queue.heap[(place - 1) // 2]] < priority:
        _put(queue, place, queue.heap[(place - 1) // 2])
        place = (place - 1) // 2
    _put(queue, place, pair)


@kernel
def pop(queue: PriorityQueue) -> int:
    """Removes the pair of highest priority, and returns it."""
    size, heap, _, priority = queue
    size.pairs -= 1
    first: int = heap[0]
    last, place, child = heap[size.pairs], 0, 1
    while child < size.pairs:
        if child + 1 < size.pairs and priority[heap[child + 1]] > priority[heap[child]]:
            child += 1
        if priority[heap[child]] <= priority[last]:
            break
        _put(queue, place, heap[child])
        place, child = child, 2 * child + 1
    _put(queue, place, last)
    queue.place[first] = NONE
    return first


@kernel
def _put(queue: PriorityQueue, place: int, pair: int) -> None:
    queue.heap[place], queue.place[pair] = pair, place
