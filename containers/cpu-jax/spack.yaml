# Generated from the site, its platforms and the stack by `hpcml lock cpu-jax`.
spack:
  specs:
  - py-jax
  - py-mpi4jax
  - py-mpi4py
  - py-pip
  repos:
    hpcml_wheels: ../../spack-repo/spack_repo/hpcml_wheels
    hpcml_image: ../../spack-repo/spack_repo/hpcml_image
    hpcml: ../../spack-repo/spack_repo/hpcml
  concretizer:
    unify: true
    reuse: false
    static_analysis: true
  packages:
    all:
      require:
      - target=x86_64_v3
    cmake:
      buildable: false
      externals:
      - spec: cmake@3.25.1
        prefix: /usr
    gcc:
      buildable: false
      externals:
      - spec: gcc@12.2.0 languages:=c,c++
        prefix: /usr
        extra_attributes:
          compilers:
            c: /usr/bin/gcc
            cxx: /usr/bin/g++
    gmake:
      buildable: false
      externals:
      - spec: gmake@4.3
        prefix: /usr
    mpich:
      buildable: false
      externals:
      - spec: mpich@4.0.2
        prefix: /usr
    python:
      buildable: false
      externals:
      - spec: python@3.11.2
        prefix: /usr
    mpi:
      require:
      - mpich
    py-cython:
      require:
      - target=x86_64_v3
      - '@=3.3.2-cp311-x86_64-glibc2.17'
    py-jax:
      require:
      - target=x86_64_v3
      - '@=0.10.2'
    py-jaxlib:
      require:
      - target=x86_64_v3
      - '@=0.10.2-cp311-x86_64-glibc2.27'
    py-ml-dtypes:
      require:
      - target=x86_64_v3
      - '@=0.7.0-cp311-x86_64-glibc2.27'
    py-mpi4jax:
      require:
      - target=x86_64_v3
      - '@=0.9.1.post2'
    py-mpi4py:
      require:
      - target=x86_64_v3
      - '@=4.1.2'
    py-nanobind:
      require:
      - target=x86_64_v3
      - '@=2.15.0'
    py-numpy:
      require:
      - target=x86_64_v3
      - '@=2.4.6-cp311-x86_64-glibc2.27'
    py-opt-einsum:
      require:
      - target=x86_64_v3
      - '@=3.4.0'
    py-packaging:
      require:
      - target=x86_64_v3
      - '@=26.4'
    py-pip:
      require:
      - target=x86_64_v3
      - '@=26.3.1'
    py-scipy:
      require:
      - target=x86_64_v3
      - '@=1.17.1-cp311-x86_64-glibc2.27'
    py-setuptools:
      require:
      - target=x86_64_v3
      - '@=84.2.1'
    py-wheel:
      require:
      - target=x86_64_v3
      - '@=0.48.0'
  env_vars:
    set: {}
  view:
    default:
      root: /opt/views/view
      link: run
