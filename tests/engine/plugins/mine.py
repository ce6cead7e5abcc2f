"""Classes as a user would write them."""

import numpy as np

import engine


@engine.register
class MySarsa:
    def learn(self, Q, move):
        future = 0 if move.terminated else Q[move.next_state, move.next_action]
        target = move.reward + move.gamma * future
        Q[move.state, move.action] += move.alpha * (target - Q[move.state, move.action])


@engine.register
class MyTraces:
    def __init__(self, states, actions, decay=0.5):
        self.traces, self.decay = np.zeros((states, actions)), decay

    @engine.kernel
    def learn(self, Q, move):
        future = 0.0 if move.terminated else Q[move.next_state].max()
        error = move.reward + move.gamma * future - Q[move.state, move.action]
        self.traces[move.state, move.action] = 1
        for state in range(Q.shape[0]):
            for action in range(Q.shape[1]):
                Q[state, action] += move.alpha * error * self.traces[state, action]
                self.traces[state, action] *= 0.0 if move.terminated else self.decay


@engine.register
class MyVI:
    def backup(self, V, state, outcomes, gamma):
        future = np.where(outcomes.terminated, 0, V[outcomes.next_state])
        return (outcomes.probability * (outcomes.reward + gamma * future)).sum(axis=1).max()


@engine.register
class Corridor:
    actions, gamma = ("left", "right"), 1

    def __init__(self, length=4):
        self.states = length

    def outcomes(self, state, action):
        following = state + 1 if action == "right" else max(state - 1, 0)
        return [] if state == self.states - 1 else [(1, following, -1)]


@engine.register
class Coin:
    states, actions = 2, 2

    def reset(self, rng):
        return int(rng.random() < 0.5)

    def step(self, state, action, rng):
        return state, float(action == state), True
