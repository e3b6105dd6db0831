repo:
  namespace: hpcml_wheels
  api: v2.2
