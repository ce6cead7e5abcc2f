"""Blackjack with cards on a table: dealing, coaching, and telling luck from skill.

The rules are those of `engine.problems.blackjack`. Only `simulation` loads the compiler. Policies,
action values and counts have a row for each state and a column for each action.
"""
