"""Sending frames to a terminal, over links of any speed."""
