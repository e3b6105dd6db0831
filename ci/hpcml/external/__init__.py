"""Everything that starts a process or writes a file."""
