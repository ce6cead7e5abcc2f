"""A schedule's course in one line, for the settings form."""

from engine.learners.schedule import Schedule, by_count, by_episode
from tui.render.numbers import count, format_number

_BARS = "▁▂▃▄▅▆▇█"
_POINTS = 24


def preview(schedule: Schedule, episodes: int) -> str:
    if schedule.counts_visits:
        visits = [10 ** (4 * point / _POINTS) for point in range(_POINTS + 1)]
        rates = [by_count(schedule, 0, visit - 1) for visit in visits]
        places = ("on visit 1", "on visit 100", "on visit 10k")
    else:
        rates = [
            by_episode(schedule, episodes * point // _POINTS, episodes)
            for point in range(_POINTS + 1)
        ]
        places = ("at first", "half-way", f"after {count(episodes)}")
    bars = "".join(_BARS[round(rate / (max(rates) or 1) * (len(_BARS) - 1))] for rate in rates[::2])
    samples = (
        f"{format_number(rate, 2)} {place}"
        for rate, place in zip(rates[:: _POINTS // 2], places, strict=True)
    )
    return f"{bars}  {', '.join(samples)}"
