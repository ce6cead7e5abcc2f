"""What keeps the textbook loops right at γ = 1 and under rounding."""
