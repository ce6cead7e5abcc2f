"""What the user can do in Step and Watch. Each module holds a `Feature`."""
