format: 1
title: TensorFlow and Horovod for AMD GPUs on Slingshot
stack: tensorflow
platforms: [ubuntu-24-04, cxi, rocm]
