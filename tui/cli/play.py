"""`mdp-tui play`: the blackjack table."""

import click

from engine.casino.coach import coach_for
from engine.casino.options import COACHING, LEARNED, TableOptions
from engine.casino.players import named_player
from engine.evaluation.policies import locate_policy
from tui.cli.hands import rules_option
from tui.cli.launch import launch, palette_options


@click.command()
@rules_option
@click.option("--seed", type=click.IntRange(0), help="Deal the same cards every time.")
@click.option(
    "--coach",
    type=click.Choice(list(COACHING)),
    default=TableOptions.coaching,
    help="Whether the coach speaks after each move, hints before it, or stays silent.",
)
@click.option(
    "--policy",
    metavar="NAME|FILE",
    help="A policy to play for you: optimal, learned, random, stick-on-N or a CSV file.",
)
@palette_options
def command(rules: str, seed: int | None, coach: str, policy: str | None) -> None:
    """Play blackjack, with a coach who says what each move costs."""
    source = locate_policy(policy) if policy else None
    if source and source != LEARNED:
        named_player(source, coach_for(rules))  # Refuses a bad policy before the app opens.
    launch("play", TableOptions(rules, seed, coach, source))
