"""The edition of the course for one class: what `autograder edition` makes."""
