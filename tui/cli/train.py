"""mdp-tui train"""

from tui.cli.headless import headless_command

command = headless_command("train", "learner", "q-learning", "Run a learner, without a screen.")
