format: 1
title: TensorFlow with Horovod, and NumPy on Intel MKL
extends: tensorflow
blas: mkl
