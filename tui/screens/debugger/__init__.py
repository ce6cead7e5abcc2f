"""The Step and Watch screens."""
