"""Home: the screens and lessons, with a preview of the chosen one."""
