format: 1
title: JAX for NVIDIA GPUs on InfiniBand
stack: jax
platforms: [ubuntu-24-04, infiniband, cuda]
