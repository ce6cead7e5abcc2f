"""Pictures of the blackjack table, its coach and its record."""
