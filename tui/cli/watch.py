"""mdp-tui watch"""

from tui.cli.lab import lab_command

command = lab_command(
    "learner", "cliff", "q-learning", "Watch a learner, from single moves to flat out."
)
