repos::
  builtin: /build/spack-packages/repos/spack_repo/builtin
