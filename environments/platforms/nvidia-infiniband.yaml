# NVIDIA GPUs on InfiniBand, with Open MPI unless the site names another.
format: 1
gpu: {runtime: cuda}
fabric: {kind: infiniband}
mpi: openmpi

require:
  # NCCL then opens the system's libibverbs. Spack's own might not match the kernel's driver.
  nccl: fabrics=auto
