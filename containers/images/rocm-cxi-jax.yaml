format: 1
title: JAX for AMD GPUs on Slingshot
stack: jax
platforms: [ubuntu-24-04, cxi, rocm]
