"""The steps a second of bettermdptools' learners. Runs in its Python."""

import json
import os
import sys
from time import thread_time

os.environ["TQDM_DISABLE"] = "1"

import gymnasium
from bettermdptools.algorithms.rl import RL
from bettermdptools.envs.blackjack_wrapper import BlackjackWrapper
from bettermdptools.envs.cartpole_wrapper import CartpoleWrapper

WRAPPERS = {"Blackjack-v1": BlackjackWrapper, "CartPole-v1": CartpoleWrapper}


def steps_a_second(env, method, episodes):
    learner, steps = RL(env), []
    learner.callbacks.on_env_step = steps.append
    began = thread_time()
    getattr(learner, method)(n_episodes=episodes, seed=0)
    return len(steps) / (thread_time() - began)


def main(name, method, episodes):
    env = gymnasium.make(name)
    env = WRAPPERS[name](env) if name in WRAPPERS else env
    return max(steps_a_second(env, method, episodes) for _ in range(3))


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
