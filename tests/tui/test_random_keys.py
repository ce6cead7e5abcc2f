"""Random keys, clicks and resizes. MDP_TUI_SEEDS=100-200 runs those seeds, and each for longer."""

import asyncio
import os
import traceback
from random import Random

import pytest
from textual import events
from textual.geometry import Size

from engine.errors import InputError
from tui.render.palette import Palette
from tui.workers import runner

FILES = {
    "lake.txt": "SFFH\nFHFF\nFFFG\n",
    "one.csv": "state,action,next_state,probability,reward\n[/x],V[s],[/x],1,1\n",
    "few.csv": "state,action,next_state,probability,reward\n"
    "a,go,b,0.5,1\na,go,a,0.5,0\na,stay,a,1,0\nb,go,end,1,-2\n",
    "policy.csv": "state,action\nr0c0,right\n",
    "empty.toml": "",
}
OPENINGS = (
    "",
    "play",
    "step grid-easy --versus pi",
    "watch cliff --seeds 3",
    "step blackjack",
    "step gambler",
    "step few.csv",
    "watch cartpole --episodes 50",
    "step racetrack",
    "step grid --set size=90",
    "watch blackjack --episodes 20k --algo mc-control",
    "step one.csv",
    "watch lake.txt --versus sarsa",
    "watch gym:Taxi-v4 --episodes 50",
    "watch gym:MountainCar-v0 --episodes 5",
    "step maze-small --policy random",
    "watch few.csv --algo dyna-q",
    "step cartpole",
    "watch gambler --policy optimal",
    "watch gym:Blackjack-v1 --episodes 500",
    "watch racetrack --episodes 200",
)
SIZES = ((80, 24), (80, 24), (140, 42), (100, 30), (220, 60), (60, 15), (30, 8), (200, 5), (9, 40))
TINY = ((1, 1), (2, 3), (5, 2), (12, 4))
IN_DIALOGS = ("down",) * 5 + ("enter",) * 4 + ("escape", "up", "tab", "pagedown", "backspace", "a")
# No text names a path, so all that is written stays in the test's folder.
TEXTS = ("0", "1", "2", "12", "0.5", "-1", "1e-3", "nan", "end", "1+3", "[bold]", "V[s]", ".", "")

_FIRST, _, _LAST = os.environ.get("MDP_TUI_SEEDS", "").partition("-")
SEEDS, GESTURES = (range(int(_FIRST), int(_LAST)), 400) if _LAST else (range(8), 50)


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """What the worker would have shown as "Something went wrong inside mdp-tui"."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    found, attempt = [], runner._attempt

    def watched(work):
        try:
            return work()
        except Exception as error:
            found.extend([] if isinstance(error, InputError) else [traceback.format_exc()])
            raise

    monkeypatch.setattr(runner, "_attempt", lambda work: attempt(lambda: watched(work)))
    return found


def gesture(app, random):
    """Some events that arrive together."""
    (width, height), draw = app.size, random.random()
    if draw < 0.06:
        size = Size(*random.choice(TINY if draw < 0.015 else SIZES))
        return [events.Resize(size, size)]
    if draw < 0.16:
        x, y = random.randrange(width), random.choice([random.randrange(height), height // 3])
        wheel = [random.choice([events.MouseScrollDown, events.MouseScrollUp])] * 3
        kinds = wheel if draw < 0.08 else [events.MouseDown, events.MouseUp]
        return [kind(None, x, y, 0, 0, 1, False, False, False) for kind in kinds]
    if app.screen.window.dialog:
        if draw < 0.3:
            return [key("ctrl+u"), events.Paste(random.choice(TEXTS))]
        return [key(random.choice(IN_DIALOGS)) for _ in range(random.randint(1, 3))]
    if draw < 0.19:
        return [key(random.choice("01234")) for _ in range(random.randint(1, 6))]
    actions = app.screen.all_actions() if draw < 0.27 else app.screen.actions()
    keys = [action.keys.split()[0] for action in actions] or ["0"]
    if draw > 0.92:
        return [key(random.choice(keys)) for _ in range(3)]
    held = random.choice(keys)
    return [key(held) for _ in range(12 if draw > 0.85 and not held.isdigit() else 1)]


def key(name):
    return events.Key(name, name if len(name) == 1 else None)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_keys_find_no_fault(drive, faults, seed):
    random = Random(seed)
    palette = Palette(random.random() < 0.5, random.choice([0, 16, 256]), ascii=seed % 2 == 0)

    async def script(user):
        app = user.app
        app.exit = lambda: faults.extend([app.refusal] if app.refusal else [])
        asyncio.get_running_loop().set_exception_handler(
            lambda _, about: faults.append("".join(traceback.format_exception(about["exception"])))
        )
        for _ in range(GESTURES):
            for event in gesture(app, random):
                app.post_message(event)
            await user.pilot.pause(random.choice([0, 0, 0.02]))
            assert app.is_running and not faults, "\n".join(faults)
            assert not palette.ascii or user.text.isascii(), user.text
        del app.exit

    drive(OPENINGS[seed % len(OPENINGS)], script, palette=palette)
