from collections import deque

import pytest

from tui.terminal.flow_control import Pacer

ROW, TICK = 500, 0.002
"""Bytes, and seconds."""


class Link:
    """Carries so many bytes a second, on a clock of its own, for a screen that never rests."""

    def __init__(self, rate, round_trip, answers=True):
        self.rate, self.round_trip, self.answers = rate, round_trip, answers
        self.now = self.free_at = self.longest_queue = self.carried = 0.0
        self.pacer, self.due = Pacer(lambda: self.now), deque()
        self.send(4)

    def send(self, size):
        self.pacer.sent(size)
        self.free_at = max(self.free_at, self.now) + size / self.rate
        self.longest_queue = max(self.longest_queue, self.free_at - self.now)
        self.carried += size
        if self.answers:
            self.due.append(self.free_at + self.round_trip)

    def flood(self, seconds):
        self.carried, end = 0, self.now + seconds
        while self.now < end:
            self.now += TICK
            while self.due and self.due[0] <= self.now:
                self.due.popleft()
                self.pacer.answered()
            if (room := self.pacer.room) > 0:
                self.send(min(room + ROW, 40_000))
        return self.carried / seconds


@pytest.mark.parametrize("answers", [True, False])
@pytest.mark.parametrize("round_trip", [0.001, 0.05, 0.3])
def test_little_queues_on_a_slow_link(round_trip, answers):
    link = Link(30_000, round_trip, answers)
    link.flood(10)
    assert link.longest_queue < 0.35


def test_most_of_a_slow_link_is_used():
    assert Link(30_000, 0.05).flood(10) > 20_000


def test_link_slower_than_the_budget_is_found_out():
    link = Link(8_000, 0.05)
    link.flood(5)
    link.longest_queue = 0
    link.flood(10)
    assert link.longest_queue < 0.4


def test_fast_link_soon_takes_a_large_frame_whole():
    link = Link(1e7, 0.001)
    link.flood(0.1)
    link.now += 1
    for _ in link.due:
        link.pacer.answered()
    assert link.pacer.room > 40_000


def test_stalled_link_gets_only_a_trickle():
    link = Link(30_000, 0.05)
    link.flood(2)
    link.answers = False
    assert 0 < link.flood(30) < 3_000


@pytest.mark.parametrize(("cells", "rate"), [(80 * 24, 21_120), (200 * 60, 132_000)])
def test_running_frames_may_take_more_on_a_larger_screen(cells, rate):
    pacer = Pacer(lambda: 0.0)
    pacer.cells = cells
    pacer.answered()
    pacer.sent(10_000)
    assert 10_000 / pacer.backlog == pytest.approx(rate)
