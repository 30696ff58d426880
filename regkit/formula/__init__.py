"""From a formula and a table to a design matrix. Only this package reads a formula's terms."""
