format: 1
title: TensorFlow and Horovod for NVIDIA GPUs on InfiniBand
stack: tensorflow
platforms: [ubuntu-24-04, infiniband, cuda]

left_out:
  cuda: It is needed only to compile. At run time the libraries of NVIDIA's wheels take its place.
