"""The command line, and what it takes to execute notebooks."""
