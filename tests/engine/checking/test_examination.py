import pytest

from engine.checking.child import arguments
from engine.checking.report import Request
from engine.errors import InputError
from tests.engine.checking import programs
from tests.engine.checking.forked import examined_in_fork
from tests.engine.checking.programs import PROGRAMS, code_of


@pytest.fixture(autouse=True)
def few_episodes(monkeypatch):
    monkeypatch.setattr(arguments, "EPISODES", 60)


def budget_of(program):
    """Seconds without recording, and nodes with it. 3,000 nodes are about 100 updates."""
    return (0.05, 8000) if program.get("is_long") else (0.005, 3000)


def examined(folder, name, *texts, **options):
    return programs.examined(folder, name, *texts, budget=budget_of(PROGRAMS[name]), **options)


def cases(kind):
    return [
        pytest.param(name, change, id=f"{name}-{number}")
        for name, program in PROGRAMS.items()
        for number, change in enumerate(program.get(kind, []))
    ]


@pytest.mark.parametrize(("name", "change"), [*((n, []) for n in PROGRAMS), *cases("variants")])
def test_right_code_is_right_and_its_algorithm_is_told(name, change, tmp_path):
    report = examined(tmp_path, name, *change)
    assert (report.verdict, report.algo) == ("right", PROGRAMS[name]["algo"]), report.explanation
    assert PROGRAMS[name].get("title", "") in report.explanation


@pytest.mark.parametrize(("name", "change"), cases("others"))
def test_another_method_is_not_accused(name, change, tmp_path):
    report = examined(tmp_path, name, *change)
    assert (report.verdict, report.traceback) == ("unsure", None), report.explanation


@pytest.mark.parametrize(("name", "fault"), cases("faults"))
def test_a_fault_is_caught_at_its_line_and_named(name, fault, tmp_path):
    cause, right, wrong, *mark = fault
    code = code_of(name, right, wrong)
    line = code[: code.index(*mark or ["# here"])].count("\n") + 1
    report = examined(tmp_path, name, right, wrong)
    assert (report.verdict, report.cause, report.line) == ("wrong", cause, line), report.explanation
    if report.update:
        assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)


def test_an_update_that_never_ran_is_named(tmp_path):
    unused = "import numpy as np\ndef sarsa(Q, s, a, r):\n    Q[s, a] += 0.1 * (r - Q[s, a])\n"
    report = examined(tmp_path, "reward_matrix", "import numpy as np\n", unused)
    assert report.verdict == "right"
    assert "Line 3 of mine.py updates a table too, but never ran." in report.notes


def test_a_planner_that_never_ran_is_named(tmp_path):
    unused = "import numpy as np\ndef worth(V, r, t, gamma):\n    return r + gamma * V[t]\n"
    report = examined(tmp_path, "reward_matrix", "import numpy as np\n", unused)
    assert [note for note in report.notes if "never ran" in note] == [
        "Line 3 of mine.py discounts a value, but never ran."
    ]


@pytest.mark.parametrize(("indent", "verdict"), [("", "right"), ("    ", "unsure")])
def test_only_an_exception_in_the_learning_loop_costs_the_verdict(indent, verdict, tmp_path):
    update = "Q[door, best]\n"
    report = examined(tmp_path, "reward_matrix", update, f"{update}{indent}x = [0][_ // 150]\n")
    assert report.verdict == verdict and "IndexError" in report.traceback


def test_too_few_updates_are_no_evidence(tmp_path):
    report = examined(tmp_path, "cliff_script", "1_000_000", "1", "steps=40", "steps=3")
    assert report.verdict == "unsure" and "Let it run for longer" in report.explanation


def test_rates_without_names_are_told_apart_when_the_wrong_state_is_updated(tmp_path):
    bare = "alpha, gamma, epsilon = 0.1, 0.99,", "epsilon =", "alpha", "0.5", "gamma", "0.9"
    report = examined(tmp_path, "cliff_script", *bare, "        s = s2\n", "")
    assert report.cause == "wrong-state-updated"
    assert report.update.right_sum.startswith("0 + 0.5 × (−1 + 0.9 × ")


def test_the_replay_calls_an_update_of_the_wrong_state_wrong(tmp_path):
    report = examined(tmp_path, "cliff_script", "        s = s2\n", "")
    moves, changes = report.replay.moves, report.replay.changes
    changes = [change for change in changes if change.new != pytest.approx(change.old, rel=1e-4)]
    misplaced = [change for change in changes if change.state != moves[change.when].state]
    assert len(misplaced) > 100
    assert [change for change in changes if change.new != change.right] == misplaced


def test_a_learner_that_is_stated_to_be_a_planner_is_not_accused(tmp_path):
    report = examined(tmp_path, "sarsa_function", algo="vi")
    assert report.verdict == "unsure" and "Leave out --as" in report.explanation


def test_code_is_held_to_the_algorithm_that_is_stated(tmp_path):
    report = examined(tmp_path, "sarsa_function", algo="q-learning")
    assert (report.verdict, report.algo, report.cause) == ("wrong", "q-learning", "other-algorithm")


@pytest.mark.parametrize("name", ["sarsa_function", "value_iteration_in_place"])
def test_a_function_runs_on_the_problem_that_is_named(name, tmp_path):
    report = examined(tmp_path, name, problem="grid-easy")
    assert (report.verdict, str(report.problem)) == ("right", "grid-easy")


def test_an_argument_with_an_unusual_name_is_guessed_until_the_function_runs(tmp_path):
    used = "epsilon, zest, way):\n    assert zest[3] and way == 'on'\n    Q"
    report = examined(tmp_path, "sarsa_function", "epsilon):\n    Q", used)
    assert report.verdict == "right" and "a guess for zest and way" in report.notes[-1]


def test_an_argument_that_no_guess_fits_is_named(tmp_path):
    with pytest.raises(InputError, match="sarsa needs 'zest'"):
        examined(
            tmp_path,
            "sarsa_function",
            "epsilon):\n    Q",
            "epsilon, zest):\n    assert zest == 7; Q",
        )


def test_traces_that_a_lambda_of_zero_switches_off_are_no_fault(tmp_path):
    change = "0.9, 0.8", "0.9, 0", "gamma * 0.8", "gamma * lam"
    assert examined(tmp_path, "traces_in_an_array", *change).verdict == "right"


def test_a_fault_in_a_module_beside_the_script_is_found_in_that_file(tmp_path):
    update = "Q[s, a] += alpha * (r + gamma * np.max(Q[s2]) * (not terminated) - Q[s, a])"
    rule = "def learn(Q, s, a, r, t):\n    Q[s, a] += 0.1 * (r + 0.9 * Q[t].argmax() - Q[s, a])\n"
    (tmp_path / "my_rule.py").write_text(rule)
    call = "my_rule.learn(Q, s, a, r, s2)"
    report = examined(tmp_path, "cliff_script", update, call, "as np", "as np, my_rule")
    assert (report.site.file, report.line, report.cause) == ("my_rule.py", 2, "argmax-for-max")


@pytest.mark.parametrize(
    "statements",
    [
        "order = [0, 0]; order[:] = (n for n in (1, 2)); assert order == [1, 2]",
        "V = np.ones((2, 2)); V[...] = 0; V[..., 0] = 1; V[np.uint8(1)] = 2; assert V.sum() == 5",
    ],
)
def test_recording_does_not_change_what_an_assignment_does(statements, tmp_path):
    report = examined(tmp_path, "cliff_script", "as np", f"as np; {statements}")
    assert (report.verdict, report.traceback) == ("right", None)


@pytest.mark.parametrize(("epsilon", "verdict"), [("0", "right"), ("0.3", "unsure")])
def test_sarsa_that_draws_on_the_best_action_is_right_if_it_never_explores(
    epsilon, verdict, tmp_path
):
    greedy = "a2 = choose(Q, s2, epsilon)", "a2 = choose(Q, s2, 0)"
    drawn_again = "s, a = s2, a2", "s, a = s2, choose(Q, s2, epsilon)"
    exploring = "< epsilon", f"< epsilon * {epsilon} / 0.3"
    report = examined(tmp_path, "sarsa_function", *greedy, *drawn_again, *exploring)
    assert report.verdict == verdict


def test_a_next_action_that_is_drawn_twice_is_a_fault_only_if_sarsa_is_stated(tmp_path):
    drawn_again = "s, a = s2, a2", "s, a = s2, choose(Q, s2, epsilon)"
    report = examined(tmp_path, "sarsa_function", *drawn_again)
    assert report.verdict == "right" and "and another to play" in report.notes[0]
    report = examined(tmp_path, "sarsa_function", *drawn_again, algo="sarsa")
    assert report.cause == "action-not-played"


def of_code(code, folder):
    (path := folder / "mine.py").write_text(code, "utf-8")
    return examined_in_fork(Request(path))


TWO_WALKS = """
import numpy as np
Q = np.random.rand(7, 2)
for walk in ([0, 1, 0, 1, 1, 0], [1, 0, 1, 1, 1, 0]):
    for s, a in enumerate(walk):
        Q[s, a] += 0.1 * (-1 + 0.9 * Q[s + 1].max() - Q[s, a])
"""


def test_equally_long_episodes_that_stop_on_an_initial_value_are_in_doubt(tmp_path):
    report = of_code(TWO_WALKS, tmp_path)
    assert report.verdict == "unsure" and "stop in state 6" in report.explanation
    assert of_code(TWO_WALKS.replace("(7, 2)", "(7, 2); Q[6] = 0"), tmp_path).verdict == "right"


@pytest.mark.parametrize(
    ("name", "unchecked"),
    [
        ("legal_actions_only", "its rewards; where its episodes end."),
        ("off_policy_monte_carlo", "its step sizes or importance weights."),
        ("sarsa_function", ""),
    ],
)
def test_a_right_verdict_says_what_was_not_checked(name, unchecked, tmp_path):
    assert examined(tmp_path, name).explanation.partition("Not checked: ")[2] == unchecked


CORRIDOR = """
class Environment:
    length = 6
    def step(self, s, a):
        return min(5, max(0, s + 2 * a - 1)), -1.0

def train(env, episodes):
    import numpy as np
    Q = np.zeros((env.length, 2))
    for _ in range(episodes):
        s = 0
        while s < 5:
            a = np.random.randint(2)
            t, r = env.step(s, a)
            Q[s, a] += 0.5 * (r + 0.9 * Q[t].max() - Q[s, a])
            s = t
"""


def test_a_function_gets_the_files_own_environment_though_it_has_no_reset(tmp_path):
    assert of_code(CORRIDOR, tmp_path).verdict == "right"


def test_what_our_environment_lacks_is_named(tmp_path):
    report = of_code(CORRIDOR[CORRIDOR.index("def train") :], tmp_path)
    assert report.verdict == "unsure" and "problem and arguments that we gave" in report.explanation
    assert "no attribute 'length'" in report.traceback


RING = """
import numpy as np
Q = np.zeros((6, 2))
def learn(s, a, r, t):
    Q[s, a] += 0.5 * (r + 0.9 * Q[t].max() - Q[s, a])
s = 0
for _ in range(10**7):
    a = np.random.randint(2)
    t = (s + a + 1) % 6
    learn(s, a, float(t), t)
    s = t
"""
SECOND_LEARNER = """
def learn_again(entry, target):
    old = Q[entry]
    Q[entry] = old + 0.5 * (target - old)
for _ in range(100):
    a = len(s)
    learn_again((s, a), 1.0)
"""


def test_a_second_learner_that_raises_after_a_loop_was_cut_costs_the_verdict(tmp_path):
    report = of_code(RING + SECOND_LEARNER, tmp_path)
    assert (report.verdict, report.site.line) == ("unsure", 15) and "TypeError" in report.traceback
    assert (
        of_code(RING + SECOND_LEARNER.replace("100", "0") + "len(s)", tmp_path).verdict == "right"
    )


SLOW_EVALUATION = """
import numpy as np
V, policy = np.zeros(6), np.zeros(6, int)
def evaluate():
    for sweep in range(10**6):
        for s in range(5):
            V[s] = -1 + 0.9 * V[max(0, s + 2 * policy[s] - 1)]
for step in range(1):
    evaluate()
    best = np.argmax(V)
"""


@pytest.mark.parametrize(("sweeps", "was_cut"), [("10**6", True), ("9", False)])
def test_an_improvement_that_is_not_seen_needs_a_closer_look_if_cut(sweeps, was_cut, tmp_path):
    report = of_code(SLOW_EVALUATION.replace("10**6", sweeps), tmp_path)
    assert "improves a policy" in report.explanation and report.needs_closer_look == was_cut


UNEVEN_SCORES = """
def first(s):
    for _ in range(10**7):
        learn(s, a := np.random.randint(2), 1.0, s := (s + a + 1) % 6)
        yield s
def main(s):
    scores = np.zeros(10**7)
    scores += list(first(s))
    for _ in range(100):
        t = (s + (a := np.random.randint(2)) + 1) % 6
        Q[s, a] += 0.5 * (t + 0.9 * Q[t].max() - Q[s, a])
        s = t
main(0)
"""


def test_scores_that_are_short_since_a_loop_was_cut_do_not_cost_the_verdict(tmp_path):
    code = RING.partition("s = 0")[0] + UNEVEN_SCORES
    report = of_code(code, tmp_path)
    assert report.verdict == "right" and report.explanation.count("is Q-learning") == 2
    assert "ValueError" in of_code(code.replace("range(10**7)", "range(50)"), tmp_path).traceback


def test_an_updating_line_that_ran_and_was_not_judged_costs_the_verdict(tmp_path):
    other = "Q = np.ones((6, 2))\nfor n in range(300):\n    Q[n % 6, 0] += 0.1 * n\n"
    report = of_code(RING + other, tmp_path)
    assert (report.verdict, report.site.line) == ("unsure", 14) and "is Q-learning" in report.notes[
        -1
    ]


def test_the_old_estimate_of_the_next_state_and_the_max_of_this_one_are_swapped(tmp_path):
    right = "+= 0.5 * (r + 0.9 * Q[t].max() - Q[s, a])"
    swapped = "= Q[t, a] + 0.5 * (r + 0.9 * Q[s].max() - Q[t, a])"
    report = of_code(RING.replace(right, swapped), tmp_path)
    assert (report.verdict, report.cause, report.line) == ("wrong", "wrong-state-updated", 5)


OWN_MAKER = """
import gymnasium, numpy as np
class Agent:
    def __init__(self, env_id, episodes_train, lr_max):
        self.env, self.count, self.lr = gymnasium.make(env_id), episodes_train, lr_max
    def train(self):
        Q = np.ones((self.env.observation_space.n, 4))
        for _ in range(self.count):
            s, over, cut = self.env.reset()[0], False, False
            while not (over or cut):
                a = np.random.randint(4)
                t, r, over, cut, _ = self.env.step(a)
                Q[s, a] += self.lr * (r + 0.9 * Q[t].max() * (not over) - Q[s, a])
                s = t
"""
OLD_GLUE = """
import numpy as np
class Agent:
    def agent_init(self):
        self.Q = np.zeros((16, 4))
    def agent_start(self, s):
        self.last = s, np.random.randint(4)
        return self.last[1]
    def agent_step(self, r, s):
        self.Q[self.last] += 0.5 * (r + 0.9 * self.Q[s].max() - self.Q[self.last])
        return self.agent_start(s)
    def agent_end(self, r):
        self.Q[self.last] += 0.5 * (r - self.Q[self.last])
"""


@pytest.mark.parametrize("code", [OWN_MAKER, OLD_GLUE], ids=["env_id", "agent_init"])
def test_an_agent_that_sets_itself_up_is_driven(code, tmp_path):
    assert of_code(code, tmp_path).verdict == "right"


def test_an_action_that_is_none_is_named(tmp_path):
    report = of_code(OLD_GLUE.replace("return self.agent_start", "self.agent_start"), tmp_path)
    assert report.verdict == "unsure" and "chose None" in report.explanation


COUNTING = """
import gymnasium, numpy as np
env, Q, N = gymnasium.make("FrozenLake-v1"), np.zeros((16, 4)), np.zeros((16, 4))
for _ in range(300):
    s, over, moves, G = env.reset()[0], False, [], 0.0
    while not over:
        t, _, over, _, _ = env.step(a := np.random.randint(4))
        moves.append((s, a, -1.0 - t))
        s = t
    for s, a, r in reversed(moves):
        G = r + 0.9 * G
        N[s, a] += 1
        Q[s, a] += (G - Q[s, a]) / N[s, a]
"""


def test_a_mean_by_the_visits_to_the_state_is_in_doubt(tmp_path):
    assert of_code(COUNTING, tmp_path).verdict == "right"
    report = of_code(COUNTING.replace("N[s, a]", "N[s, 0]"), tmp_path)
    assert report.verdict == "unsure" and "visits to the state" in report.explanation


TWO_EXPERIMENTS = """
import numpy as np
def choose(Q, s, epsilon):
    return np.random.randint(2) if np.random.rand() < epsilon else Q[s].argmax()
def experiment(epsilon):
    Q = np.zeros((6, 2))
    for episode in range(12):
        s, a = 0, choose(Q, 0, epsilon)
        while s < 5:
            t = min(5, s + a + (np.random.rand() < 0.5))
            b = choose(Q, t, epsilon)
            Q[s, a] += 0.5 * (-1 + 0.9 * Q[t, b] - Q[s, a])
            s, a = t, b
experiment(0.3)
experiment(1)
"""


def test_sarsa_is_not_also_named_td_for_an_experiment_that_only_explores(tmp_path):
    report = of_code(TWO_EXPERIMENTS, tmp_path)
    assert report.verdict == "right" and "is SARSA" in report.explanation
    assert "TD(0)" not in report.explanation


SAMPLED_SWEEPS = """
import numpy as np
Q = np.zeros((6, 2))
for sweep in range(30):
    for s in range(5):
        for a in range(2):
            t = max(0, s + (2 * a - 1) * np.random.choice([1, -1], p=[0.8, 0.2]))
            Q[s, a] += 0.1 * (-1 + 0.9 * Q[t].max() - Q[s, a])
"""


def test_q_learning_that_samples_every_pair_in_turn_is_no_planner(tmp_path):
    report = of_code(SAMPLED_SWEEPS, tmp_path)
    assert (report.verdict, report.algo) == ("right", "q-learning")


NEEDS_A_FILE = """
from collections import defaultdict
import numpy as np
def q_learning(env, episodes, alpha, gamma):
    Q = defaultdict(lambda: np.zeros(env.action_space.n))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = env.action_space.sample()
            t, r, terminated, truncated, _ = env.step(a)
            Q[s][a] += alpha * (r + gamma * Q[t].max() - Q[s][a])
            s, done = t, terminated or truncated
    return Q, np.load("baseline.npy")
"""


def test_a_function_that_raises_after_it_has_learned_is_not_tried_on_other_problems(tmp_path):
    report = of_code(NEEDS_A_FILE, tmp_path)
    assert report.verdict == "right" and "FileNotFoundError" in report.traceback


SHORT_EVALUATION = """
import numpy as np
class Corridor:
    def reset(self):
        self.s = 0
        return 0, {}
    def step(self, a):
        self.s = min(15, self.s + a + 1)
        return self.s, -1.0, self.s == 15, False, {}
def train(env, episodes):
    Q, V = np.ones((16, 2)), np.zeros(16)
    Q[15] = 0
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = np.random.randint(2)
            t, r, terminated, truncated, _ = env.step(a)
            Q[s, a] += 0.5 * (r + 0.9 * Q[t].max() - Q[s, a])
            s, done = t, terminated or truncated
    s = env.reset()[0]
    for _ in range(episodes // 2):
        t, r, terminated, truncated, _ = env.step(Q[s].argmax())
        V[s] += 0.5 * (r + 0.9 * V[t] - V[s])
        s = env.reset()[0] if terminated or truncated else t
train(Corridor(), 6)
"""


def test_a_doubt_elsewhere_does_not_hold_a_right_line_to_our_problem(tmp_path):
    (path := tmp_path / "mine.py").write_text(SHORT_EVALUATION)
    report = examined_in_fork(Request(path), stretch=20_000)
    assert report.verdict == "unsure" and "Let it run for longer" in report.explanation
