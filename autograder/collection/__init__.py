"""Take in students' work, from the exchange or from a download."""
