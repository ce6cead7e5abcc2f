"""Blackjack with cards on a table: dealing, coaching, and telling luck from skill.

One table serves the problems `blackjack` and `casino`; `rules` holds all that differs between
them. Only `simulation` loads the compiler.
"""
