"""Run a notebook's cells. Grading, the rehearsal and the site all run them with this."""
