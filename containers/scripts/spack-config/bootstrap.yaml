# The build stage has no clingo, and this keeps Spack from fetching it: nothing can be solved.
bootstrap:
  enable: false
