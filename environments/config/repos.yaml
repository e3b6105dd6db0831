# The checkout of the commit in pin.yaml. Spack's default follows a branch.
repos::
  builtin: $HPCML_SPACK_PACKAGES/repos/spack_repo/builtin
