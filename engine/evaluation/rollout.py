"""One episode of a policy, move by move."""

from dataclasses import dataclass, field

from engine.arrays import Floats
from engine.learners.agent import Agent, Move, bind_play
from engine.learners.learner import new_agent
from engine.problem import Problem
from engine.simulator import HasObservation, Simulator

MAX_ROLLOUT_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Rollout:
    """A rule that learns nothing and takes notes."""

    simulator: Simulator
    moves: list[Move] = field(default_factory=list)
    observations: list[Floats] = field(default_factory=list)
    """After each move, if the states are bins of real numbers."""

    def learn(self, agent: Agent, move: Move) -> None:
        self.moves.append(move)
        if isinstance(self.simulator, HasObservation):
            self.observations.append(self.simulator.observation.copy())

    @property
    def earned(self) -> float:
        return sum(move.reward for move in self.moves)


def roll_out(problem: Problem, probs: Floats, seed: int) -> Rollout:
    rollout = Rollout(problem.simulator())
    bind_play(new_agent(problem, {"seed": seed}, probs), rollout, rollout.simulator)(
        MAX_ROLLOUT_STEPS, 1
    )
    return rollout
