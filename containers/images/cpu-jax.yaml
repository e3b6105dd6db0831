format: 1
title: JAX and MPICH for x86_64 CPUs
stack: jax
platforms: [debian-12]
