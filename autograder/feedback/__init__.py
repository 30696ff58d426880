"""Each student's page of feedback, and its way back to them."""
