"""The user's recorded run and the right one, as algorithms for the debugger."""
