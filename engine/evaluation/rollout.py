"""One episode of a policy, move by move."""

from dataclasses import dataclass, field

from engine.arrays import Floats
from engine.learners.agent import Agent, Move, bind_play
from engine.learners.learner import new_agent
from engine.problem import Problem
from engine.simulator import Physical, Simulator

LONGEST = 2000


@dataclass(frozen=True, eq=False)
class Rollout:
    """A rule that learns nothing and takes notes."""

    simulator: Simulator
    moves: list[Move] = field(default_factory=list)
    observations: list[Floats] = field(default_factory=list)
    """After each move, if the states are bins of real numbers."""

    def learn(self, agent: Agent, move: Move) -> None:
        self.moves.append(move)
        if isinstance(self.simulator, Physical):
            self.observations.append(self.simulator.observation.copy())

    @property
    def earned(self) -> float:
        return sum(move.reward for move in self.moves)


def roll_out(problem: Problem, chances: Floats, seed: int) -> Rollout:
    rollout = Rollout(problem.simulator())
    bind_play(new_agent(problem, {"seed": seed}, chances), rollout, rollout.simulator)(LONGEST, 1)
    return rollout
