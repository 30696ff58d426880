"""The question bank: its sources, fresh draws of its questions, and the drill."""
