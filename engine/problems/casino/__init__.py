"""Blackjack as casinos deal it, with doubling, splitting and surrender."""
