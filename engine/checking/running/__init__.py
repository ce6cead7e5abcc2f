"""What the user's code is given while it runs: environments, arguments, libraries and files."""
