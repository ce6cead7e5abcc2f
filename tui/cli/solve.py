"""mdp-tui solve"""

from tui.cli.headless import headless_command

command = headless_command("solve", "planner", "fastest", "Run a planner, without a screen.")
