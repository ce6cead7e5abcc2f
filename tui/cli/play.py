"""`mdp-tui play`: the blackjack table."""

from collections.abc import Sequence

import click

from engine.casino.coach import coach_for
from engine.casino.options import COACHING, LEARNED, TableOptions, rules_name
from engine.casino.players import named_player
from engine.evaluation.policies import locate_policy
from engine.settings import read_pairs
from tui.cli.hands import table_parameters
from tui.cli.launch import launch, palette_options


@click.command()
@table_parameters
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
    help="A policy to play for you: optimal, learned, random, stick-on-N, stand-on-N or a file.",
)
@palette_options
def command(
    game: str, settings: Sequence[str], seed: int | None, coach: str, policy: str | None
) -> None:
    """Play blackjack, with a coach who says what each move costs.

    `blackjack` is the textbook's game of hit and stick. `casino` adds double, split and surrender.
    """
    rules = rules_name(game, read_pairs(settings))
    source = locate_policy(policy) if policy else None
    if source and source != LEARNED:
        named_player(source, coach_for(rules))  # Refuses a bad policy before the app opens.
    launch("play", TableOptions(rules, seed, coach, source))
