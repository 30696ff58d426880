"""What a course stores: its folder, settings, people, deadlines and records."""
