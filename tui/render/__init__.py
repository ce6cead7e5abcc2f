"""Pure functions from data to cells. Nothing here knows Textual."""
