"""Models, planners and learners. Synchronous, and knows no terminal."""
