"""What the command line does beyond making one call, and how it prints a result for people.

A command needs nothing here. What it has is in the module named for its first word, or else in that of its
group. Only that module is loaded, so a command with costly imports gets a module of its own.
"""
