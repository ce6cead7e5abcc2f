"""Checks the user's own code: runs it, records its updates, and compares them with the engine's.

`process` starts a child, where `examination` runs the code (`running/`) with a recorder compiled
into it (`recording/`). `verdict` gives the recording to the judges in `learners/` and `planners/`.
`replay/` shows their report in the debugger.
"""
