"""The project's files, parsed once into frozen values."""
