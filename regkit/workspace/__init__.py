"""The learner's folder, lab and command line."""
