"""mdp-tui step"""

from tui.cli.lab import lab_command

command = lab_command(
    "planner", "grid-easy", "vi", "Step a planner, one sweep or backup at a time."
)
