"""Code that only defines something is driven in the form of its course."""

import re

import pytest

from engine.checking import judgement
from engine.checking.child import arguments, forms
from engine.checking.process import check
from engine.checking.report import Request
from engine.checking.sources import users_of
from tests.engine.checking.forked import examined_in_fork

CS234_TABLE = """
import numpy as np
def backups(P, s, nA, gamma, V):
    return [sum(p * (r + gamma * V[t] * (not end)) for p, t, r, end in P[s][a]) for a in range(nA)]
def value_iteration(P, nS, nA, gamma=0.9, tol=1e-3):
    V = np.zeros(nS)
    while True:
        before = V.copy()
        for s in range(nS):
            V[s] = max(backups(P, s, nA, gamma, before))
        if np.abs(V - before).max() < tol:
            return V
"""
CS234_ARRAYS = """
import numpy as np
def value_iteration(R, T, gamma, tol=1e-6):
    V = np.zeros(len(R))
    while True:
        before = V.copy()
        for s in range(len(R)):
            V[s] = max(R[s, a] + gamma * T[s, a] @ before for a in range(R.shape[1]))
        if np.abs(V - before).max() < tol:
            return V
"""
CS188_PLANNER = """
import util
from learningAgents import ValueEstimationAgent
class ValueIterationAgent(ValueEstimationAgent):
    def __init__(self, mdp, discount=0.9, iterations=100):
        self.values = util.Counter()
        for _ in range(iterations):
            old = self.values.copy()
            for s in mdp.getStates():
                options = []
                for a in mdp.getPossibleActions(s):
                    outcomes = mdp.getTransitionStatesAndProbs(s, a)
                    options.append(sum(p * (mdp.getReward(s, a, t) + discount * old[t])
                                       for t, p in outcomes))
                self.values[s] = max(options, default=0.0)
"""
CS188_LEARNER = """
from game import *
from learningAgents import ReinforcementAgent
import util
class QLearningAgent(ReinforcementAgent):
    def __init__(self, **args):
        ReinforcementAgent.__init__(self, **args)
        self.values = util.Counter()
    def getQValue(self, state, action):
        return self.values[state, action]
    def update(self, state, action, nextState, reward):
        options = [self.getQValue(nextState, a) for a in self.getLegalActions(nextState)]
        sample = reward + self.discount * max(options, default=0.0)
        self.values[state, action] += self.alpha * (sample - self.getQValue(state, action))
"""
CS188_FEATURES = """
import util
from learningAgents import ReinforcementAgent
class ApproximateQAgent(ReinforcementAgent):
    def __init__(self, extractor="IdentityExtractor", **args):
        self.featExtractor = util.lookup(extractor, globals())()
        ReinforcementAgent.__init__(self, **args)
        self.weights = util.Counter()
    def getQValue(self, state, action):
        features = self.featExtractor.getFeatures(state, action)
        return sum(self.weights[name] * features[name] for name in features)
    def update(self, state, action, nextState, reward):
        options = [self.getQValue(nextState, a) for a in self.getLegalActions(nextState)]
        error = reward + self.discount * max(options, default=0.0) - self.getQValue(state, action)
        for name, value in self.featExtractor.getFeatures(state, action).items():
            self.weights[name] += self.alpha * error * value
"""
PRACTICAL_RL = """
from collections import defaultdict
class QLearningAgent:
    def __init__(self, alpha, epsilon, discount, get_legal_actions):
        self.alpha, self.discount, self.legal = alpha, discount, get_legal_actions
        self.table = defaultdict(float)
    def get_qvalue(self, state, action):
        return self.table[state, action]
    def update(self, state, action, reward, next_state):
        ahead = max((self.table[next_state, a] for a in self.legal(next_state)), default=0)
        error = reward + self.discount * ahead - self.table[state, action]
        self.table[state, action] += self.alpha * error
"""
RL_GLUE = """
import numpy as np
class Learner:
    def agent_init(self, info):
        self.Q = np.zeros((info["num_states"], info["num_actions"]))
    def agent_start(self, state):
        self.last = state, np.random.randint(4)
        return self.last[1]
    def agent_step(self, reward, state):
        self.Q[self.last] += 0.5 * (reward + 0.9 * max(self.Q[state]) - self.Q[self.last])
        return self.agent_start(state)
    def agent_end(self, reward):
        self.Q[self.last] += 0.5 * (reward - self.Q[self.last])
"""
AGENT = """
import numpy as np
class Agent:
    def __init__(self, n_states, n_actions, lr=0.1):
        self.Q, self.lr = np.zeros((n_states, n_actions)), lr
    def learn(self, s, a, r, s_):
        self.Q[s, a] += self.lr * (r + 0.9 * max(self.Q[s_]) - self.Q[s, a])
"""
ONE_UPDATE = """
def update(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * max(Q[next_state])
    Q[state, action] += alpha * (target - Q[state, action])
"""
THREE_RESULTS = """
from typing import TYPE_CHECKING
import numpy as np
if TYPE_CHECKING:
    from gymnasium import Env
def q_learning(env: Env, max_episodes, eta, gamma, epsilon):
    Q = np.zeros((env.n_states, env.n_actions))
    for _ in range(max_episodes):
        here, over = env.reset(), False
        while not over:
            move = np.random.randint(env.n_actions)
            there, pay, over = env.step(move)
            Q[here, move] += eta * (pay + gamma * max(Q[there]) - Q[here, move])
            here = there
    return Q
"""
FORMS = {
    "CS234, P": (CS234_TABLE, "a table P"),
    "CS234, R and T": (CS234_ARRAYS, "on arrays"),
    "arrays with the action first": (CS234_ARRAYS.replace("T[s, a]", "T[a, s]"), "on arrays"),
    "CS188, planner": (CS188_PLANNER, "an MDP object"),
    "CS188, learner": (CS188_LEARNER, "a CS188 agent"),
    "CS188, features": (CS188_FEATURES, "a CS188 agent"),
    "features summed from 0": (CS188_FEATURES.replace("sum(self", "0 + sum(self"), "a CS188 agent"),
    "a product of counters": (
        CS188_FEATURES.replace("return sum(", "return self.weights * features  # "),
        "a CS188 agent",
    ),
    "Practical_RL": (PRACTICAL_RL, "a Practical_RL agent"),
    "RL-Glue": (RL_GLUE, "an RL-Glue agent"),
    "an agent that is not told of endings": (AGENT, "an update of one move"),
    "one update": (ONE_UPDATE, "an update of one move"),
    "a loop": (THREE_RESULTS, "a loop on an environment"),
}


@pytest.fixture(autouse=True)
def few_episodes(monkeypatch):
    for module in (arguments, forms):
        monkeypatch.setattr(module, "EPISODES", 30)


def examined(path, function=None):
    # A product of counters shows a feature only once that has a weight.
    stretch = 8000 if "weights * features " in path.read_text() else 3000
    return examined_in_fork(Request(path, function), 0.005, stretch)


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_driven_and_its_fault_is_found(name, tmp_path):
    code, title = FORMS[name]
    (path := tmp_path / "mine.py").write_text(code)
    report = examined(path)
    assert (report.verdict, report.traceback) == ("right", None), report.explanation
    assert title in " ".join(report.notes)
    path.write_text(code.replace(" max(", " min("))
    report = examined(path)
    assert (report.verdict, report.cause) == ("wrong", "min-for-max"), report.explanation


WITH_TARGET_POLICY = """
import numpy as np
def q_learning(env, target_policy, episodes, alpha, gamma):
    Q = np.zeros((16, 4))
    for _ in range(episodes):
        s, done = env.reset(), False
        while not done:
            a = np.random.randint(4)
            t, r, done, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * Q[t, target_policy(t)] - Q[s, a])
            s = t
"""


def test_a_function_is_not_held_to_its_name_under_a_policy_of_ours(tmp_path):
    (path := tmp_path / "mine.py").write_text(WITH_TARGET_POLICY)
    report = examined(path)
    assert report.verdict == "unsure" and "policy that we gave it" in report.explanation


def test_an_agent_that_is_not_told_of_endings_is_given_none(tmp_path):
    (path := tmp_path / "mine.py").write_text(AGENT.replace("np.zeros", "np.random.random"))
    report = examined(path)
    assert report.verdict == "unsure" and "No episode ended" in report.explanation


def test_a_fault_in_any_function_of_a_file_is_found(tmp_path):
    second = THREE_RESULTS.replace("q_learning", "other").replace(" max(", " min(")
    (path := tmp_path / "mine.py").write_text(THREE_RESULTS + second)
    assert examined(path).line == 28
    assert examined(path, "q_learning").verdict == "right"


def test_a_line_that_a_later_function_runs_is_not_said_never_to_have_run(tmp_path):
    (path := tmp_path / "mine.py").write_text(THREE_RESULTS + THREE_RESULTS.replace("q_l", "l"))
    report = examined(path)
    assert report.verdict == "right" and "never ran" not in " ".join(report.notes)


ODD_NAMES = """
def settle(places, pay):
    V = dict.fromkeys(places, 0.0)
    for _ in range(5):
        for s in places:
            V[s] = max(pay[t] + 0.5 * V[t] for t in places if t != s)
"""


def test_a_module_that_cannot_be_driven_points_to_a_script_that_imports_it(tmp_path):
    for name, code in {
        "solver/mine.py": ODD_NAMES,
        "another_student/run.py": "from mine import settle",
        "examples/run.py": "from solver import mine\nmine.settle(range(3), [1.0, 2.0, 0.5])",
    }.items():
        (path := tmp_path / name).parent.mkdir()
        path.write_text(code)
    path = tmp_path / "solver/mine.py"
    assert users_of(path) == [tmp_path / "examples/run.py"]
    report = check(path)
    assert report.verdict == "unsure" and "run.py imports it" in report.notes[-1]
    assert check(tmp_path / "examples/run.py").verdict == "right"


def test_judging_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(judgement, "_OPERATIONS", 1)
    (path := tmp_path / "mine.py").write_text(CS234_TABLE)
    report = examined(path)
    assert report.verdict == "unsure" and "too long to read" in report.explanation


def test_a_function_that_runs_and_updates_nothing_is_not_said_to_have_raised(tmp_path):
    (path := tmp_path / "mine.py").write_text("def solve(R, T):\n    return len(R)\n")
    report = examined(path)
    assert report.verdict == "unsure" and "No line was seen to update" in report.explanation


GLUE_FUNCTIONS = """
import numpy as np
def agent_init():
    global Q
    Q = np.zeros((7, 10, 4))
def agent_start(state):
    global last
    last = (*state, np.random.randint(4))
    return "NESW"[last[-1]]
def agent_step(reward, state):
    Q[last] += 0.5 * (reward + 0.9 * max(Q[state]) - Q[last])
    return agent_start(state)
def agent_end(reward):
    Q[last] += 0.5 * (reward - Q[last])
"""


def test_a_file_may_itself_be_an_agent_on_a_grid_with_actions_of_its_own(tmp_path):
    (path := tmp_path / "mine.py").write_text(GLUE_FUNCTIONS)
    assert examined(path).verdict == "right"
    path.write_text(GLUE_FUNCTIONS.replace("Q[last] += 0.5 * (reward - Q[last])", "pass"))
    assert examined(path).cause == "last-move-skipped"


def test_an_agent_gets_any_setting_that_it_asks_its_info_for(tmp_path):
    asking = (
        'info):\n        assert info.get("step_size") < 1 < info.get("width", 8) < info["tiles"]'
    )
    (path := tmp_path / "mine.py").write_text(RL_GLUE.replace("info):", asking))
    assert examined(path).verdict == "right"


def test_a_doubt_about_one_function_is_not_hidden_by_another_that_is_right(tmp_path):
    second = THREE_RESULTS.replace("q_learning", "other").replace(" max(", " np.tanh(max(")
    (path := tmp_path / "mine.py").write_text(THREE_RESULTS + second.replace("there])", "there]))"))
    report = examined(path)
    assert (report.verdict, report.site.line) == ("unsure", 28)
    assert "Line 13 of mine.py is Q-learning" in report.notes[-1]


def test_a_default_environment_is_replaced_with_the_one_that_the_function_gets(tmp_path):
    code = THREE_RESULTS.replace("env: Env, max", "max").replace("epsilon)", "epsilon, on=CLIFF)")
    made = "import gym\nCLIFF = gym.make('CliffWalking-v0')\n"
    (path := tmp_path / "mine.py").write_text(made + code.replace("env.", "on."))
    report = examined(path)
    assert report.verdict == "right" and "FrozenLake" in str(report.problem)


CALLED_MODEL = """
def value_iteration(S, A, P, R, gamma, theta):
    V = dict.fromkeys(S, 0.0)
    while True:
        old = dict(V)
        for s in S:
            V[s] = max(R(s, a) + gamma * sum(P(t, s, a) * old[t] for t in S) for a in A)
        if max(abs(V[s] - old[s]) for s in S) < theta:
            return V
"""


def test_a_model_that_is_called_is_given_as_functions(tmp_path):
    (path := tmp_path / "mine.py").write_text(CALLED_MODEL)
    assert examined_in_fork(Request(path)).verdict == "right"
    path.write_text(CALLED_MODEL.replace("dict(V)", "V"))
    assert examined_in_fork(Request(path)).cause == "alias-for-copy"


def test_arrays_in_an_order_that_is_not_tried_are_no_fault(tmp_path):
    (path := tmp_path / "mine.py").write_text(CALLED_MODEL.replace("P(t, s, a)", "P(a, t, s)"))
    report = examined(path)
    assert report.verdict == "unsure" and "on your own" in report.explanation


ODD_CLASS = """
import abc
class Solver(abc.ABC):
    def __init__(self, env, opts):
        self.P, self.V, self.opts = env.P, [0.0] * 16, opts
    @abc.abstractmethod
    def Settle(self): ...
class Mine(Solver):
    def Best(self, s):
        g, V = self.opts.gamma, self.V
        rows = self.P[s].values()
        return max(sum(p * (r + g * V[t] * (not d)) for p, t, r, d in row) for row in rows)
    def Settle(self):
        for _ in range(self.opts["sweeps"]):
            for s in self.P:
                self.V[s] = self.Best(s)
"""


def test_a_method_of_any_name_is_run_if_it_discounts_and_gets_its_settings_in_one_object(tmp_path):
    (path := tmp_path / "mine.py").write_text(ODD_CLASS)
    report = examined(path)
    assert report.verdict == "right" and "γ = 0.85" in report.explanation


def test_an_agent_gets_the_settings_that_its_experiment_would_set(tmp_path):
    agent = "class Agent:" + GLUE_FUNCTIONS.replace("\n", "\n ").replace("import numpy as np", "")
    agent = re.sub(r"def (\w+)\(", r"def \1(self, ", agent).replace("return ag", "return self.ag")
    setter = "def set_rate(self, rate):\n  self.alpha = rate\n"
    code = f"import numpy as np\n{agent.replace('0.5', 'self.alpha')}{setter}"
    (path := tmp_path / "mine.py").write_text(code)
    assert examined(path).verdict == "right"


def test_a_course_file_in_python_2_gets_a_stand_in(tmp_path):
    (tmp_path / "util.py").write_text("print 'for the course'\n")
    code = CS234_TABLE.replace("np.zeros(nS)", "np.zeros(nS + util.Counter()[0])")
    (path := tmp_path / "mine.py").write_text(f"import util{code}")
    report = examined(path)
    assert report.verdict == "right" and "util.py" in report.traceback


def test_a_planner_that_reads_other_rewards_from_our_arrays_is_not_right(tmp_path):
    (path := tmp_path / "mine.py").write_text(CALLED_MODEL.replace("R(s, a)", "R(s, a, 0) - 1"))
    assert "do not fit" in examined_in_fork(Request(path)).explanation


DRAWING_UPDATE = """
import random
import numpy as np
Q = np.zeros((16, 4))
def update(s, a, r, s2, done):
    a2 = random.randrange(4) if random.random() < 0.1 else int(Q[s2].argmax())
    Q[s, a] += 0.5 * (r + 0.9 * Q[s2, a2] * (not done) - Q[s, a])
    return a2
"""


@pytest.mark.parametrize(("result", "verdict"), [("a2", "right"), ("None", "unsure")])
def test_an_update_is_not_blamed_for_the_actions_that_we_play(result, verdict, tmp_path):
    (path := tmp_path / "mine.py").write_text(DRAWING_UPDATE.replace("urn a2", f"urn {result}"))
    assert examined(path).verdict == verdict
