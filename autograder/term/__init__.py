"""The instructor's commands, the demo, the hub, and the glue to nbgrader's own buttons."""
