"""The facade that pages, the command line and Python users call."""
