"""What the command line does beyond making one call, and how it prints a result for people.

A command needs nothing here. What it has is in the module named for its first word, or else in `results`.
Only that module is loaded, so that a command starts quickly.
"""
