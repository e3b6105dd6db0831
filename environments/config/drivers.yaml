# Which ROCm and CUDA versions a GPU driver accepts.
format: 1

# amdgpu driver release: ROCm versions. Source:
# https://rocm.docs.amd.com/projects/install-on-linux/en/latest/reference/user-kernel-space-compat-matrix.html
rocm:
  "6.0": "5.6:6.2"
  "6.1": "5.7:6.4"
  "6.2": "6.0:7.0"
  "6.3": "6.1:7.0"
  "6.4": "6.1:7.2"
  "30.10": "6.2:7.2,7.14,10.0"
  "30.20": "6.3:7.2,7.14,10.0"
  "30.30": "6.3:7.2,7.14,10.0"
  "31.40": "7.0:7.2,7.14,10.0"
  "31.50": "7.0:7.2,7.14,10.0"

# CUDA major version: oldest driver, under minor-version compatibility. Source:
# https://docs.nvidia.com/cuda/cuda-toolkit-release-notes
cuda:
  "11": "450.80.02"
  "12": "525.60.13"
  "13": "580"
