# Ubuntu's Open MPI and rdma-core. NCCL carries the traffic between GPUs; this MPI takes no GPU pointers.
format: 1
gpu: {arch: [60, 70, 80, 90]}
fabric: {kind: infiniband}
mpi: openmpi

externals:
  openmpi: {version: 4.1.6, prefix: /usr}

require:
  nccl: fabrics=auto  # it then opens the libibverbs below

packages:
  openmpi: {build: libopenmpi-dev, run: openmpi-bin}
  rdma-core: {run: [ibverbs-providers, libibverbs1, librdmacm1t64]}

differences:
  mpi: {version: openmpi@4.1.6, why: "Ubuntu's own, of the same series as the sites'."}
