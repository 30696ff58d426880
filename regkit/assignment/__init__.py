"""The student's side of an assignment: their data, their answers, the rehearsal and handing in."""
