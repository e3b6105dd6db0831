format: 1
title: TensorFlow, Horovod and MPICH for x86_64 CPUs
stack: tensorflow
platforms: [debian-12]

packages:
  cmake: {build: cmake}
