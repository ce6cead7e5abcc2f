"""Holds updates that draw on a next value to the rule: old + α × (reward + γ × next value − old).

The formula shows the weights and what the next value is made of. The order of the updates shows
which state is the next. An environment adds the true move and how the episode ended.
"""

from engine.checking.algorithms import ALGORITHMS
from engine.checking.learning.chains import chain_findings
from engine.checking.learning.choices import exploration_findings, greedy_findings, search_findings
from engine.checking.learning.coefficients import rate_findings, weight_findings
from engine.checking.learning.episodes import ending_findings, skip_findings, state_findings
from engine.checking.learning.findings import Doubt, Rule
from engine.checking.learning.line import ENOUGH, MIN_UPDATES, Finding, UpdateLine, reads_table
from engine.checking.learning.next_value import next_value_findings
from engine.checking.learning.other_forms import form_findings, with_another_old_estimate
from engine.checking.learning.several_steps import n_step_findings, reaches_back, trace_findings
from engine.checking.learning.updates import Update, is_close

_WITH_TRACES = {"q-learning": "Q(λ)", "sarsa": "SARSA(λ)", "td-evaluation": "TD(λ)"}


def is_learning(line: UpdateLine) -> bool:
    """Whether it learns from single moves, unlike a planner or a table of other numbers."""
    drawing = line.drawing or [update for update in line.updates if update.ahead]
    if not all(update.next_entries or update.own for update in drawing):
        return False
    if not any(update.own or update.rewards for update in drawing):  # As in `x[0] = max(x[0], 0)`.
        return False
    if len({entry.key for u in drawing for entry in u.next_entries} | {u.key for u in drawing}) < 2:
        return False  # It is one number, such as a decaying ε.
    if line.is_online or line.chain > 0.5 or line.steps > 1:
        return True
    if with_another_old_estimate(line):
        return True
    rows = [[o for o in u.choice.options if reads_table(o)] for u in drawing if u.choice]
    if any(len(option) > 1 for options in rows for option in options):
        return False
    # In an expected update that may stay put, the weights of all the values add up to γ.
    for gamma in line.named("gamma"):
        if gamma < 1 and all(u.alpha < 1 and is_close(_value_weight(u), gamma) for u in drawing):
            return False
    is_stepping = all(0 < u.alpha < 1 and u.rewards for u in drawing[len(drawing) // 2 :])
    is_of_row = line.learner.action_axis is not None and all(len(u.ahead) == 1 for u in drawing)
    return is_stepping or (is_of_row and all(u.alpha for u in drawing))


def _value_weight(update: Update) -> float:
    """Returns the total weight of the old estimate and the next values."""
    return 1 - update.alpha + update.next_weight


def finding(line: UpdateLine) -> Finding | Rule:
    needed = MIN_UPDATES if line.real or line.chain > 0.5 else ENOUGH
    if sum(bool(update.ahead) for update in line.updates) < needed:
        reason = f"Only {len(line.drawing)} of its updates drew on a next value."
        return Doubt(f"{reason} Let it run for longer.", is_short=True)
    if doubt := next(form_findings(line), None):
        return doubt
    checks = [weight_findings, state_findings, next_value_findings, rate_findings]
    if len(line.learner.tried) == 1 and not line.real:  # It may be a planner's one state.
        checks[:2] = state_findings, weight_findings
    elif line.steps > 1:
        checks = [weight_findings, next_value_findings, rate_findings, n_step_findings]
    elif line.real:
        checks += [ending_findings, skip_findings]
    elif not any(update.move for update in line.learner.updates):
        checks.append(chain_findings)
    for check in (*checks, trace_findings, search_findings, exploration_findings, greedy_findings):
        for found in check(line):
            if isinstance(found, Doubt):
                doubt = doubt or found
            elif found.updates:
                return doubt or found
    if not (doubt or line.drawing) and 0 not in line.named("gamma"):
        return Doubt("It gives the next value no weight. If that is meant, set gamma to 0.")
    is_shaped = line.steps == 1 and any(not is_close(u.reward, m.reward) for u, m in line.real)
    unchecked = ("the rewards that it sets itself",) if is_shaped else ()
    return doubt or Rule(line.algo, title(line), line.gamma, line.also, unchecked, line.notes)


def title(line: UpdateLine) -> str:
    title, updates = ALGORITHMS[line.algo], line.updates
    if any(map(reaches_back, updates)):
        title = _WITH_TRACES.get(line.algo, f"{title} with traces")
    elif line.steps > 1:
        title = f"{line.steps}-step {title.removesuffix('(0)')}"
    elif line.learner.is_double:
        title = f"Double {title}"
    elif line.learner.plans_too:
        title = f"{title} with planning (Dyna)"
    return f"linear {title}" if any(update.is_linear for update in updates) else title
