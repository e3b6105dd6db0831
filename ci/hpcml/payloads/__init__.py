"""Scripts that Spack's Python runs. They import nothing of hpcml."""
