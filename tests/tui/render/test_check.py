from engine.checking.report import WrongUpdate
from tui.render.check import situation


def test_the_real_parts_of_a_state_are_rounded():
    sums = {"old": 0, "yours": 1, "right": 2, "your_sum": "", "right_sum": ""}
    update = WrongUpdate(state=(0.4610056, 12345), action=1, reward=-1, next_state="goal", **sums)
    assert situation(update) == "State (0.461, 12345), action 1 → state goal, reward −1."
