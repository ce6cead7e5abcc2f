"""The threads that drive the engine."""
