"""Linear, generalised and mixed models, and `Fit`, the one view of them all."""
