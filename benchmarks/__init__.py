"""Our speed beside other tools', and against the targets. Run `python -m benchmarks`."""
