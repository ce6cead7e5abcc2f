import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import catalog, plugins
from engine.compiled import compiling_at_once, never_compiling
from engine.files import Source
from engine.plugins import importing, registry
from engine.plugins.user_class import UserClass
from engine.runs.run import Run
from engine.runs.spec import RunSpec
from tui.cli import group

MINE = str(Path(__file__).with_name("mine.py"))


@pytest.fixture(autouse=True, scope="module")
def mine():
    """Imports the classes, and leaves the catalog as it was for other tests."""
    tables = [catalog.ALGORITHMS, catalog.PROBLEMS, registry._origins, importing._modules]
    before = [dict(table) for table in tables]
    plugins.import_code(MINE)
    yield
    for table, entries in zip(tables, before, strict=True):
        table.clear()
        table.update(entries)
    del sys.modules["mine"]


def test_plain_sarsa_learns_exactly_what_the_built_in_one_does():
    own, usual = (
        engine.train("gym:FrozenLake-v1", algo, episodes=300, alpha=0.5, epsilon=0.5, initial_q=1).q
        for algo in ("my-sarsa", "sarsa")
    )
    assert np.array_equal(own, usual, equal_nan=True)


def test_plain_planner_finds_the_optimum():
    result = engine.solve("gym:FrozenLake-v1", "my-vi", gamma=0.9)
    assert result.values == pytest.approx(engine.solve("gym:FrozenLake-v1", gamma=0.9).values)
    assert result.converged


def test_problems_by_outcomes_and_by_steps():
    assert engine.solve(engine.load("corridor", length=6)).start_value == pytest.approx(-5)
    assert engine.train("coin", episodes=100).policy.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("my-traces", {"episodes": "60", "decay": "0.8"}),
        ("my-sarsa", {"episodes": "60"}),
        ("my-vi", {}),
    ],
)
def test_rewinding_gives_the_same_values_again(algo, settings):
    spec = RunSpec(Source("corridor"), algo, {"length": "9"}, settings)
    run, straight = Run(spec, keyframe_budget=10**6), Run(spec)
    run.finish()
    middle = run.process.ticks // 2
    run.seek(middle)
    for _ in range(middle):
        straight.advance(1)
    assert run.process.estimate().values.any()
    assert np.array_equal(run.process.estimate().q, straight.process.estimate().q)


def test_exception_in_the_users_code_names_its_line():
    @engine.register
    class Broken:
        def learn(self, Q, move):
            Q[move.state, 99] = 0

    line = Broken.learn.__code__.co_firstlineno + 1
    with pytest.raises(engine.InputError, match=f"^test_registry.py, line {line}: IndexError"):
        engine.train("corridor", "broken")


def test_a_learner_that_makes_nan_is_stopped():
    @engine.register
    class Spoiling:
        def learn(self, Q, move):
            Q[move.state, move.action] = np.nan

    with pytest.raises(engine.InputError, match=r"^test_registry.py: learn put NaN into Q"):
        engine.train("corridor", "spoiling", episodes=1)


def test_a_backup_that_returns_nothing_is_told_so():
    @engine.register
    class Forgetful:
        def backup(self, V, state, outcomes, gamma): ...

    with pytest.raises(engine.InputError, match="backup must return the state's new value"):
        engine.solve("corridor", "forgetful")


def test_kernel_that_cannot_compile_says_why_in_a_line():
    @engine.register
    class Counting:
        states, actions, moves = 2, 2, 0

        @engine.kernel
        def reset(self, rng):
            return json.loads("0")

        @engine.kernel
        def step(self, state, action, rng):
            return 0, 0.0, True

    with pytest.raises(engine.InputError, match=r"^test_registry.py, line \d+: .* uses .loads.*\Z"):
        engine.load("counting")


def test_a_class_with_kernels_and_no_numbers_compiles():
    @engine.register
    class Bare:
        @engine.kernel
        def learn(self, Q, move):
            Q[move.state, move.action] = Q[-1, -1] + 1

    with compiling_at_once():
        assert engine.train("cliff", "bare", episodes=1).start_value == 1


@pytest.mark.parametrize("mode", [compiling_at_once, never_compiling])
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_kernels_divide_by_zero_and_call_static_methods_as_python_does(mode):
    @engine.register
    class Dividing:
        def __init__(self, divisor=2, modulus=4):
            self.divisor, self.modulus, self.counts = divisor, modulus, np.zeros(1)

        @staticmethod
        @engine.kernel
        def quotient(number, divisor):
            return number // divisor

        @engine.kernel
        @staticmethod
        def remainder(number, modulus):
            return number % modulus

        @engine.kernel
        def learn(self, Q, move):
            whole = self.quotient(7, self.divisor) + self.remainder(7, modulus=self.modulus)
            Q[move.state, move.action] = whole + min(1 / self.counts[0], 0.5)

    with mode():
        assert engine.train("cliff", "dividing", episodes=1).start_value == 6.5
        for setting in ("divisor", "modulus"):
            with pytest.raises(engine.InputError, match=r"^test_registry.py.*: ZeroDivisionError"):
                engine.train("cliff", "dividing", episodes=1, **{setting: 0})


def test_an_argument_that_the_loop_would_misread_is_refused():
    class Lookahead:
        def __init__(self, steps=3): ...
        def learn(self, Q, move): ...

    with pytest.raises(engine.InputError, match="a setting called steps"):
        engine.register(Lookahead)


class _Leaky:
    states, actions, gamma = 1, 1, 0.9

    def outcomes(self, state, action):
        return [(0.99, 0, 1, False), (0.01, 0, 1, True)]


class OnClass(_Leaky):
    time_limit = 5


class OnSelf(_Leaky):
    def __init__(self, moves=5):
        self.time_limit = moves


class AsArgument(_Leaky):
    def __init__(self, time_limit=5): ...


@pytest.mark.parametrize("cls", [OnClass, OnSelf, AsArgument])
def test_a_problems_time_limit_counts_wherever_it_is_stated(cls):
    name = UserClass(engine.register(cls)).name
    assert engine.solve(name).policy_return == pytest.approx(4.901, abs=1e-3)
    assert [engine.load(name, time_limit=n).time_limit for n in (3, 8, None)] == [3, 8, None]


class _OwnRates:
    alpha = 1

    def learn(self, Q, move):
        future = 0 if move.terminated else Q[move.next_state].max()
        target = move.reward + self.gamma * future
        Q[move.state, move.action] += self.alpha * (target - Q[move.state, move.action])


class GammaOnClass(_OwnRates):
    gamma = 0.5


class GammaOnSelf(_OwnRates):
    def __init__(self):
        self.gamma = 0.5


class GammaAsArgument(_OwnRates):
    def __init__(self, gamma=0.5, alpha=1.0):
        self.gamma, self.alpha = gamma, alpha


@pytest.mark.parametrize("cls", [GammaOnClass, GammaOnSelf, GammaAsArgument])
def test_a_learners_own_gamma_is_the_default_and_a_given_one_replaces_it(cls):
    name = UserClass(engine.register(cls)).name
    usual, given = (engine.train("corridor", name, episodes=50, **s) for s in ({}, {"gamma": 0.1}))
    assert (usual.run.gamma, usual.start_value) == (0.5, -1.75)
    assert given.start_value == pytest.approx(-1.11)


def test_init_is_given_alpha_as_a_number():
    engine.register(GammaAsArgument)
    assert engine.train("corridor", "gamma-as-argument", alpha=0.5, steps=1).q[0].min() == -0.5
    with pytest.raises(engine.InputError, match="must be one number"):
        engine.train("corridor", "gamma-as-argument", alpha="1/n")


class Noisy:
    def __init__(self):
        self.rng = np.random.default_rng()

    def learn(self, Q, move):
        Q[move.state, move.action] = random.random() + np.random.rand() + self.rng.random()  # noqa: NPY002


class NoisyCoin:
    states, actions = 2, 2

    def reset(self, rng):
        return random.randrange(2)

    def step(self, state, action, rng):
        return state, random.random(), True


class NoisyBackup:
    def backup(self, V, state, outcomes, gamma):
        return random.random()


@pytest.mark.parametrize(
    ("problem", "algo", "settings"),
    [
        ("corridor", "noisy", {"episodes": "20"}),
        ("noisy-coin", "noisy", {"episodes": "20"}),
        ("noisy-coin", "sarsa", {"episodes": "20"}),
        ("corridor", "noisy-backup", {"sweeps": "20"}),
    ],
)
def test_code_that_uses_the_global_generators_repeats_and_rewinds(problem, algo, settings):
    for cls in (Noisy, NoisyCoin, NoisyBackup):
        engine.register(cls)
    spec, before = RunSpec(Source(problem), algo, {}, settings), random.getstate()
    run = Run(spec, keyframe_budget=10**6)
    run.finish()
    assert random.getstate() == before
    random.random()
    run.seek(middle := run.process.ticks // 2)
    straight = Run(spec)
    for _ in range(middle):
        straight.advance(1)
    assert run.process.estimate().values.any()
    assert np.array_equal(run.process.estimate().values, straight.process.estimate().values)


def test_another_seed_gives_the_global_generators_other_numbers():
    engine.register(Noisy)
    one, other = (engine.train("corridor", "noisy", steps=1, seed=seed) for seed in (1, 2))
    assert one.start_value != other.start_value


def test_act_chooses_every_action_and_sees_the_last_update():
    @engine.register
    class Greedy:
        def act(self, Q, state):
            return Q[state].argmax()

        def learn(self, Q, move):
            Q[move.state, move.action] -= 1

    # Left leads back to the same state, where right is now the better.
    assert engine.train("corridor", "greedy", steps=2).q[0].tolist() == [-1, -1]
    with pytest.raises(engine.InputError, match=r"epsilon has no effect here: Greedy\.act chooses"):
        engine.train("corridor", "greedy", epsilon=0.5)


def test_an_action_that_is_not_offered_is_refused():
    @engine.register
    class Lost:
        def act(self, Q, state): ...
        def learn(self, Q, move): ...

    with pytest.raises(engine.InputError, match="act must return the number of an action"):
        engine.train("corridor", "lost")


def test_a_public_method_that_nothing_calls_is_refused():
    class Hooked:
        def learn(self, Q, move):
            self.plan()

        def plan(self): ...

    engine.register(Hooked)

    class Decaying(Hooked):
        def end_episode(self): ...

    with pytest.raises(engine.InputError, match="end_episode would never be called"):
        engine.register(Decaying)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are lazy from Python 3.14.")
def test_an_annotation_may_name_what_was_never_imported():
    @engine.register
    class Annotated:
        def __init__(self, rate: Unknown = 1.0): ...  # noqa: F821
        def learn(self, Q: Unknown, move): ...  # noqa: F821

    assert engine.train("corridor", "annotated", steps=3).run.process.ticks == 3


def test_list_shows_the_defaults_that_a_run_will_use(capsys):
    def listed(name):
        with pytest.raises(SystemExit):
            group.main(["list", name, "--json"])
        return json.loads(capsys.readouterr().out)

    for name, starts_anywhere in (("easy21", False), ("forest", True)):
        shown = next(e["summary"] for e in listed(name)["defaults"] if e["name"] == "q-learning")
        used = engine.train(name, episodes=0).run.settings["exploring_starts"]
        assert ("exploring_starts yes" in shown, used) == (starts_anywhere, starts_anywhere)
    varying = {
        s["name"] for s in listed("sarsa")["algorithm"][0]["settings"] if s["set_by_problem"]
    }
    assert {"exploring_starts", "alpha"} <= varying - {"seed"} == varying


def test_built_in_name_cannot_be_taken():
    with pytest.raises(engine.InputError, match="sarsa is built in"):
        engine.register(type("Sarsa", (), {"learn": lambda self, Q, move: None}))


def test_import_option_comes_anywhere_on_the_command_line(tmp_path, capsys):
    file = tmp_path / "late.py"
    file.write_text(Path(MINE).read_text().replace("class Corridor", "class Passage"))
    with pytest.raises(SystemExit):
        group.main(["solve", "passage", "--json", "--import", str(file), "--set", "length=3"])
    assert json.loads(capsys.readouterr().out)["start_value"] == pytest.approx(-2)


def test_study_from_python_gives_rows_for_pandas(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('problem = "corridor"\nalgo = ["vi", "my-vi"]\ngamma = [0.5, 1]')
    rows = engine.study(file, workers=1).results
    found = {(row["algo"], row["gamma"]): row["start_value"] for row in rows}
    assert found == {(a, g): -1 - g - g * g for a in ("vi", "my-vi") for g in (0.5, 1)}


def test_class_may_name_the_parts_of_its_states():
    @engine.register
    class Shelf:
        variables, actions = ("stock", "age", "price"), ("sell",)
        states = tuple(np.ndindex(4, 3, 2))

        def outcomes(self, state, action):
            return [(1, "sold", state[0] - state[1], True)]

    problem = engine.load("shelf", show="price,stock")
    assert engine.solve(problem).value_map[3, 1].tolist() == [2, 2]
    assert problem.layout.describe_slice(problem.layout.default_slice) == ["age: 0"]
