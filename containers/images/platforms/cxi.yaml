# Slingshot with nothing from the host: libcxi, libfabric, MPICH and the OFI plugin are all built.
format: 1
fabric: {kind: slingshot, plugin: 1.19.0}
mpi: mpich  # whose ABI Cray MPICH shares

builds:
  mpich: 4.3.2  # as in LUMI's own images
  libfabric: 2.2.0

# Spack knows HPE's releases only by tags, which can move. These commits go with libfabric 2.2.0 in
# the example network.yaml of CSCS's Stackinator manual (Cluster Configuration).
require:
  libcxi: "@=main commit=be1f7149482581ad589a124e5f6764b9d20d2d45"
  cxi-driver: "@=main commit=08deb056fac4ca8b0d3d39b5f7cc0dad019ee266"
  cassini-headers: "@=main commit=59b6de6a91d9637809677c50cc48b607a91a9acb"
  libfabric: fabrics=cxi,rxm,shm,tcp
  mpich: ~fortran device=ch4 netmod=ofi

differences:
  mpi: {version: mpich@4.3.2, why: A site's MPI cannot be put in an image. Cray's can replace this one at run time.}
