"""The board of maps and card tables. `drawing.py` draws it, and `board.py` answers the keys."""
