"""Blackjack with cards on a table: dealing, coaching, and telling luck from skill.

The rules are those of `engine.problems.blackjack`. Nothing here waits for the compiler. Arrays
"by choice" have a row for each state, and a column each for stick and hit.
"""
