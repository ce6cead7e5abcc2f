"""Screens compose widgets and react to keys. They hold no mathematics."""
