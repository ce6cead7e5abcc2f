"""What the Study screen draws."""
