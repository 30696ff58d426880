"""The files of learning management systems: class lists, worksheets and names of uploads."""
