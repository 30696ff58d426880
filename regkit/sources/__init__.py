"""What every reader of the authoring format shares: its blocks, and running their code."""
