"""Any Gymnasium environment with discrete actions, as a problem."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_letters, digits
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.layout import Layout
from engine.model import Model, StateActions, every_action, restrict
from engine.problem import Names, Problem, ProblemKind
from engine.problems.discretizer import Binning, Bins, BinsLayout
from engine.problems.gym.make import (
    RESET_OPTIONS,
    Env,
    find_spec,
    guarded,
    is_stock,
    make,
    read_options,
    read_reset_options,
)
from engine.problems.gym.model import (
    TRIAL_STARTS,
    read_outcomes,
    sampled_start,
    stated_start,
    table_model,
    with_no_terminal_state,
    with_terminal_states,
)
from engine.problems.gym.presets import Known, known_of, learning_defaults
from engine.problems.gym.probe import Verified, probe
from engine.problems.gym.shared_simulator import (
    BinnedSharedGymSimulator,
    Instance,
    SharedGymSimulator,
)
from engine.problems.gym.simulator import BinnedGymSimulator, GymSimulator
from engine.problems.gym.spaces import bins_of, first_id, read_cuts
from engine.problems.gym.twins import twin_of
from engine.problems.gym.wrappers import (
    acting_layers,
    has_fickle_passenger,
    inner_time_limit,
    runs_on_its_table,
)
from engine.settings import OrNone, Setting, Values
from engine.typed_text import printable

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

GYM_EXAMPLES = {
    "gym:FrozenLake-v1": "Cross a slippery 4×4 lake without falling in.",
    "gym:FrozenLake8x8-v1": "The larger slippery lake.",
    "gym:CliffWalking-v1": "Walk along a cliff, by the short way or the safe one.",
    "gym:CliffWalkingSlippery-v1": "The cliff, where two moves in three slip.",
    "gym:Taxi-v4": "Fetch a passenger and drive them to their stand.",
    "gym:Blackjack-v1": "Gymnasium's blackjack. It has no table, so it is for learners.",
    "gym:CartPole-v1": "Gymnasium's own CartPole. For learners.",
    "gym:MountainCar-v0": "Rock a weak car out of a valley. For learners.",
}

_BINS = Setting(
    "bins",
    OrNone(read_cuts),
    "none",
    "To learn a table from real observations: auto, bins for all variables (20), or for each "
    "(20,10:-1..1).",
    study_values="3 6 12",
)


class _Reading(NamedTuple):
    """What was read from one instance of an environment."""

    env: Env
    known: Known
    simulate: Callable[[StateActions], GymSimulator]
    live: Problem
    table: Model | None


def gym_kind(name: str, modules: Collection[str] = ()) -> ProblemKind:
    """Opens `gym:ID`, or `gym:module:Id` if the user has allowed it by listing it in `modules`."""
    spec = find_spec(name, modules)
    summary = GYM_EXAMPLES.get(name, "A Gymnasium environment.")
    build = partial(_build, name, spec)
    return ProblemKind(name, summary, build, (_BINS,), spec.max_episode_steps, passes_on=True)


def kind_of_env(env: Env) -> ProblemKind:
    """Opens an environment that the user has made, with its wrappers. It is never closed."""
    name = printable(env.spec.id if env.spec else type(env.unwrapped).__name__)

    def build(settings: Values) -> Problem:
        return _problem(name, lambda: env, False, settings["bins"])

    return ProblemKind(name, "A Gymnasium environment.", build, (_BINS,))


def _build(name: str, spec: "EnvSpec", settings: Values) -> Problem:
    from engine.problems.gym.adapters import with_reset_options

    given = {key: text for key, text in settings.items() if key not in ("bins", "time_limit")}
    reset = read_reset_options(spec, given.pop(RESET_OPTIONS)) if RESET_OPTIONS in given else None
    options = read_options(name, spec, given)

    def new_env() -> Env:
        return with_reset_options(make(name, spec, options), reset)

    return _problem(name, new_env, is_stock(spec), settings["bins"])


def _problem(
    name: str, new_env: Callable[[], Env], stock: bool, cuts: Sequence[Binning] | None
) -> Problem:
    read = partial(_read, name, new_env, stock, cuts or ())
    with guarded(name, "being read"):
        reading = read()
        if reading.table is None:
            is_tiled = cuts is None and reading.live.layout.real_variables
            return _with_tiles(reading.live) if is_tiled else reading.live
        verdict = _verdict(reading.env, reading.table)
        if isinstance(verdict, Verified):
            return _exact(reading, reading.table, verdict)
        # A probe that stopped halfway may have left the instance in any state.
        reading = read()
        return reading.live if reading.table is None else _inexact(reading, reading.table, verdict)


def _with_tiles(problem: Problem) -> Problem:
    """Returns the problem with tile coding as the default. Its bins are then only drawn."""
    learner = {**problem.defaults["learner"], "features": "tiles"}
    return replace(
        problem, learner="sarsa-lambda", defaults={**problem.defaults, "learner": learner}
    )


def _read(name: str, new_env: Callable[[], Env], stock: bool, cuts: Sequence[Binning]) -> _Reading:
    from engine.problems.gym.adapters import ResetOptions, with_new_interface, with_numbered_boards

    env = new_env() if stock else with_numbered_boards(with_new_interface(new_env()))
    *wrappers, bare = acting_layers(env)
    known = known_of(bare) if all(isinstance(w, ResetOptions) for w in wrappers) else Known()
    bins = _bins(env, cuts, known)
    if stock:
        simulate = partial(_stock_simulator, name, new_env, bins)
    else:
        simulate = partial(_shared_simulator, name, Instance(env), bins)
    live = replace(_live(env, bins, known, simulate), masked=not stock)
    if stock and not wrappers and (twin := twin_of(bare, bins)):
        live = replace(live, make_simulator=twin)
    outcomes = read_outcomes(env)
    table = None if outcomes is None else table_model(outcomes, live.state_names, live.action_names)
    return _Reading(env, known, simulate, live, table)


def _bins(env: Env, cuts: Sequence[Binning], known: Known) -> Bins:
    from gymnasium.spaces import Discrete

    if not isinstance(env.action_space, Discrete):
        kind = type(env.action_space).__name__
        raise InputError(f"its actions are a {kind} space, and a table needs Discrete ones.")
    return bins_of(env.observation_space, cuts, known.variables)


def _stock_simulator(
    name: str, new_env: Callable[[], Env], bins: Bins, choices: StateActions
) -> GymSimulator:
    """Gymnasium's own environments are all alike and obey a seed, so each run can have its own."""
    return (BinnedGymSimulator if bins.are_real else GymSimulator)(name, new_env(), bins, choices)


def _shared_simulator(
    name: str, instance: Instance, bins: Bins, choices: StateActions
) -> GymSimulator:
    kind = BinnedSharedGymSimulator if bins.are_real else SharedGymSimulator
    return kind(name, instance, bins, choices)


def _live(
    env: Env, bins: Bins, known: Known, simulate: Callable[[StateActions], GymSimulator]
) -> Problem:
    """Returns the problem with the environment as its simulator, and no model."""
    first, actions = first_id(env.action_space), int(vars(env.action_space)["n"])
    choices = every_action(bins.states, actions)
    ids = Names(actions, lambda action: str(first + action))
    return Problem(
        choices=choices,
        state_names=bins.names,
        action_names=known.actions or ids,
        action_ids=ids,
        make_simulator=partial(simulate, choices),
        layout=known.layout(env.unwrapped, bins) if known.layout else _plain_layout(bins, actions),
        gamma=known.gamma,
        time_limit=inner_time_limit(env),
        defaults=learning_defaults(known, compiled=False),
    )


def _plain_layout(bins: Bins, actions: int) -> Layout:
    if len(bins.variables) == 1 and bins.variables[0].whole:
        return Layout()
    return BinsLayout.showing(bins, (digits + ascii_letters).ljust(actions, "?")[:actions])


def _exact(reading: _Reading, table: Model, verified: Verified) -> Problem:
    model = with_terminal_states(restrict(table, verified.allowed)._replace(start=verified.start))
    return replace(
        reading.live,
        choices=model.choices,
        make_model=lambda: model,
        make_simulator=None,
        exact=True,
        masked=False,
        defaults=learning_defaults(reading.known, compiled=True),
    )


def _inexact(reading: _Reading, table: Model, note: str) -> Problem:
    """Only planners use the table. Learning and evaluation run in the environment."""
    live = reading.live
    if isinstance(simulator := reading.simulate(live.choices), SharedGymSimulator):
        start, samples = sampled_start(simulator, live.choices.states), TRIAL_STARTS
    else:
        start, samples = stated_start(reading.env), 0
    model = with_no_terminal_state(table._replace(start=start), live.state_names, live.action_names)
    return replace(
        live,
        choices=model.choices,
        make_model=lambda: model,
        make_simulator=partial(reading.simulate, model.choices),
        exact=False,
        model_note=note,
        start_samples=samples,
    )


def _verdict(env: Env, table: Model) -> Verified | str:
    if runs_on_its_table(env):
        return Verified(stated_start(env), np.ones(table.choices.pairs, np.bool_))
    if has_fickle_passenger(env):
        return "The table leaves out that the passenger may change destination."
    return probe(env, table)
