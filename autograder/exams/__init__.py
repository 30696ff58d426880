"""Exams on paper: from the question bank, or about a student's own work."""
