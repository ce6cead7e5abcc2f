"""The optimum of a problem, the return of any policy, and grades."""
