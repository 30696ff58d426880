"""Slides: a deck for each chapter, as a notebook to present and as pages to read."""
