"""The route that a policy is likeliest to take."""

import engine
from engine.arrays import NONE
from engine.debugger.run_view import RunView
from tests.engine.running import start


def route_of(problem, **settings):
    run = start(engine.load(problem, **settings), "vi")
    run.finish()
    return [run.problem.state_names[s] if s != NONE else None for s in RunView.of(run).route]


def test_route_follows_the_cliffs_edge_to_the_goal():
    assert route_of("cliff") == ["r3c0", *(f"r2c{column}" for column in range(12)), "r3c11"]


def test_route_takes_another_corridor_when_steps_cost_more():
    usual, hurried = route_of("grid-hard"), route_of("grid-hard", step_reward=-10)
    assert usual[-1] == hurried[-1] == "r0c19"
    assert len(hurried) < len(usual)


def test_route_ends_where_the_episode_does_or_where_it_would_loop():
    assert route_of("book-grid")[-2:] == ["r0c3", None]
    circuit = route_of("gridworld-5x5")
    assert circuit[-5:] == ["r0c1", "r4c1", "r3c1", "r2c1", "r1c1"]


def test_policy_with_no_arrow_at_the_start_goes_nowhere():
    assert len(RunView.of(start("cliff", "q-learning")).route) == 1
