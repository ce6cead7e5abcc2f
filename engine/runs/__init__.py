"""One run of an algorithm: its spec, rewinding, curves and result."""
