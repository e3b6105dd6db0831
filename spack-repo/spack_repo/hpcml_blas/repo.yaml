repo:
  namespace: hpcml_blas
  api: v2.2
