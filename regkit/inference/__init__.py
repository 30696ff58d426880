"""Tables and intervals from a fit: coefficients, tests, predictions and the bootstrap."""
