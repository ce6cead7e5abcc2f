"""The summary that `solve` and `train` print."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.appraiser import Appraiser
from engine.grading import ending
from engine.result import Result
from tui.render.boards import board_for
from tui.render.chart import draw_chart
from tui.render.curves import PLOTS, chart_of
from tui.render.lines import Line, line, wrapped
from tui.render.look import Look
from tui.render.numbers import counted, duration, figure, percent
from tui.render.views import VIEWS

_LABELS = 20
_CHART_HEIGHT = 12


def report_lines(
    results: Sequence[Result], figures: Mapping[str, Any], width: int, look: Look
) -> list[Line]:
    run, problem = results[0].run, results[0].problem
    about = [
        problem.name,
        run.algorithm.title,
        f"γ {figure(run.gamma, 8)}",
        counted(figures["states"], "state"),
    ]
    about += [f"medians of {len(results)} seeds"] * (len(results) > 1)
    lines = wrapped(" · ".join(about), width, look.strong)
    worth = results[0].worth
    endless = worth and problem.exact and not problem.time_limit and problem.model.terminated.any()
    for note in (
        *problem.notes,
        problem.caveat,
        ending(worth.finishes) if worth and endless else "",
    ):
        lines += wrapped(note, width, look.warning)
    lines.append([])
    for label, text in _rows(results[0], figures):
        for number, row in enumerate(wrapped(text, width - _LABELS)):
            lines.append(line((("" if number else label).ljust(_LABELS), look.muted)) + row)

    appraiser = Appraiser([result.run for result in results])
    learns = run.algorithm.family == "learner"
    if learns:
        _ = [result.curve for result in results]
        appraiser.find_targets()
    sight = appraiser.sight()
    board = board_for(problem, cursor=False)
    lines += [[], *board.draw(VIEWS[0].paint(sight, 0), width, board.printed_height, look)]
    if learns and figures["episodes"]:
        chart = chart_of(PLOTS["learner"][0], [sight], smooth=True, flip_log=False)
        lines += [[], *draw_chart(chart, width, _CHART_HEIGHT, look)]
    return lines


def _rows(result: Result, figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    problem, rows = result.problem, []
    if "converged" in figures:
        verdict = "Converged" if figures["converged"] else "Did not converge"
        rows += [(verdict, figures["stop_reason"]), ("Iterations", f"{figures['iterations']:,}")]
        if figures["error_bound"] is not None:
            rows.append(("Error bound", figure(figures["error_bound"], 2)))
    else:
        rows += [
            ("Episodes", f"{figures['episodes']:,}, of {figures['steps']:,.0f} moves in all"),
            ("Return in training", f"{figure(figures['average_return'], 6)} on average"),
        ]
    if problem.exact or "converged" in figures:
        start = figures["start_value"]
        told = "not finite" if start is None else figure(start, 8)
        told += ", discounted" * (figures["gamma"] < 1) + ", by the model" * bool(problem.caveat)
        rows.append(("Value at the start", told + ", as estimated" * ("episodes" in figures)))
    rows.append(("Mean over states", figure(figures["mean_value"], 8)))
    limit = f" within {counted(problem.time_limit, 'move')}" if problem.time_limit else ""
    if not result.worth:
        rows.append(("Policy's return", "not worked out on a problem this large; add --price"))
    elif figures["policy_return"] is None:
        capped = f"{figure(figures['capped_return'], 6)} in the first {problem.horizon:,} moves"
        rows.append(("Policy's return", f"none, since it may go on for ever; {capped}"))
    else:
        error = figures["policy_return_error"]
        how = (
            f", exactly{limit}"
            if error is None
            else f" ± {figure(error, 2)}, measured in trials{limit}"
        )
        rows.append(
            ("Policy's return", figure(figures["policy_return"], 8 if error is None else 5) + how)
        )
    if (
        problem.time_limit
        and result.worth
        and (figures["policy_finishes"] or 0) < 0.99
        and problem.exact
    ):
        rows.append(("Ends in time", f"in {percent(figures['policy_finishes'] or 0)} of episodes"))
    for key, label in (
        ("predicted_return", "Model's prediction"),
        ("optimal_return", "Best possible"),
        ("policy_steps", "Policy's moves"),
    ):
        rows += (
            [(label, figure(figures[key], 8 if key == "optimal_return" else 5))]
            if figures.get(key) is not None
            else []
        )
    rows += [
        (name.replace("_", " ").capitalize(), percent(figures[name]))
        for name in problem.measures
        if name in figures
    ]
    if (
        figures["settled_at"] is not None
        and result.run.chances is None
        and result.run.process.rounds > 1
    ):
        unit = "iteration" if "converged" in figures else "episode"
        rows.append(("Policy settled", f"at {unit} {figures['settled_at']:,.0f}"))
    return [*rows, ("Time", duration(figures["seconds"]))]
