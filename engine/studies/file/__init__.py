"""Reading and writing study files."""
