"""Rules that turn a lock and its inputs into findings. They need neither Spack nor a network."""
