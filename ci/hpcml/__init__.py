"""Locked Spack environments for machine learning on supercomputers."""

__version__ = "0.1.0"
