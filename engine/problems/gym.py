"""Any Gymnasium environment with discrete actions, as a problem."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_letters, digits
from typing import TYPE_CHECKING

from engine.arrays import Floats
from engine.errors import InputError
from engine.layout import Layout
from engine.model import Choices, every_action
from engine.problem import Names, Problem, ProblemKind
from engine.problems.bins import Bins, BinsLayout, Cut
from engine.problems.gym_known import Known, known_of, learning_defaults
from engine.problems.gym_maker import Env, find_spec, guarded, make, read_options
from engine.problems.gym_simulator import BinnedGymSimulator, GymSimulator, first_id
from engine.problems.gym_spaces import bins_of, read_cuts
from engine.problems.gym_table import (
    follows_table,
    read_outcomes,
    sampled_start,
    stated_start,
    table_model,
)
from engine.settings import Setting, Values

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

GYM_EXAMPLES = {
    "gym:FrozenLake-v1": "Cross a slippery 4×4 lake without falling in.",
    "gym:FrozenLake8x8-v1": "The larger slippery lake.",
    "gym:CliffWalking-v1": "Walk along a cliff, by the short way or the safe one.",
    "gym:CliffWalkingSlippery-v1": "The cliff, where two moves in three slip.",
    "gym:Taxi-v4": "Fetch a passenger and drive them to their stand.",
    "gym:Blackjack-v1": "Gymnasium's blackjack. It has no table, so it is for learners.",
    "gym:CartPole-v1": "Gymnasium's own CartPole, seen through bins. For learners.",
    "gym:MountainCar-v0": "Rock a weak car out of a valley, seen through bins. For learners.",
}

_BINS = Setting(
    "bins",
    read_cuts,
    "auto",
    "For real observations: bins for all variables (20), or for each (20,10:-1..1).",
)


def gym_kind(name: str, modules: Collection[str] = ()) -> ProblemKind:
    """`gym:ID`, or `gym:module:Id` for one of `modules`, which the user has allowed to run."""
    spec = find_spec(name, modules)
    summary = GYM_EXAMPLES.get(name, "A Gymnasium environment.")
    build = partial(_build, name, spec)
    return ProblemKind(name, summary, build, (_BINS,), spec.max_episode_steps, passes_on=True)


def _build(name: str, spec: "EnvSpec", settings: Values) -> Problem:
    given = {key: text for key, text in settings.items() if key not in ("bins", "time_limit")}
    new_env = partial(make, name, spec, read_options(name, spec, given))
    with guarded(name, "being read"), new_env() as env:
        known = known_of(env)
        bins = _bins(env, settings["bins"], known)
        simulate = partial(_simulator, name, new_env, bins)
        problem = _live(env, bins, known, simulate)
        if (outcomes := read_outcomes(env)) is not None:
            problem = _with_table(problem, env, outcomes, simulate)
    return problem


def _bins(env: Env, cuts: Sequence[Cut], known: Known) -> Bins:
    from gymnasium.spaces import Discrete

    if not isinstance(env.action_space, Discrete):
        kind = type(env.action_space).__name__
        raise InputError(f"its actions are a {kind} space, and a table needs Discrete ones.")
    return bins_of(env.observation_space, cuts, known.variables)


def _simulator(name: str, new_env: Callable[[], Env], bins: Bins, choices: Choices) -> GymSimulator:
    binned = not all(variable.whole for variable in bins.variables)
    return (BinnedGymSimulator if binned else GymSimulator)(name, new_env(), bins, choices)


def _live(
    env: Env, bins: Bins, known: Known, simulate: Callable[[Choices], GymSimulator]
) -> Problem:
    """The problem as a learner meets it, with no model."""
    first, actions = first_id(env.action_space), int(vars(env.action_space)["n"])
    choices = every_action(bins.states, actions)
    ids = Names(actions, lambda action: str(first + action))
    return Problem(
        choices=choices,
        state_names=bins.names,
        action_names=known.actions or ids,
        action_ids=ids,
        make_simulator=partial(simulate, choices),
        layout=known.layout(env, bins) if known.layout else _plain_layout(bins, actions),
        gamma=known.gamma,
        defaults=learning_defaults(known, compiled=False),
    )


def _plain_layout(bins: Bins, actions: int) -> Layout:
    if len(bins.variables) == 1 and bins.variables[0].whole:
        return Layout()
    return BinsLayout.showing(bins, (digits + ascii_letters).ljust(actions, "?")[:actions])


def _with_table(
    live: Problem, env: Env, outcomes: Floats, simulate: Callable[[Choices], GymSimulator]
) -> Problem:
    caveat = ""
    if (start := stated_start(env)) is None:
        start = sampled_start(simulate(live.choices), live.choices.states)
        if start.max() < 1:
            caveat = "The table gives no start, so the chance of each one is an estimate."
    model = table_model(outcomes, start, live.state_names, live.action_names)
    if getattr(env.unwrapped, "fickle_passenger", False):
        caveat = "The table leaves out that the passenger may change destination."
    elif not follows_table(simulate(model.choices), model):
        caveat = "The environment does things that its table leaves out."
    return replace(
        live,
        choices=model.choices,
        make_model=lambda: model,
        make_simulator=partial(simulate, model.choices) if caveat else None,
        caveat=caveat,
        defaults=learning_defaults(known_of(env), compiled=not caveat),
    )
