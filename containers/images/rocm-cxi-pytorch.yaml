format: 1
title: PyTorch for AMD GPUs on Slingshot
stack: pytorch
platforms: [ubuntu-24-04, cxi, rocm]

packages:
  triton: {run: [gcc, libc6-dev, python3-dev]}  # torch.compile builds its launchers as it runs

differences:
  py-networkx: {version: "3.7", why: "The newest for Python 3.12. The sites' Python 3.11 cannot run it."}
