"""Follow-through: mark a later answer again, on the student's own earlier answers."""
