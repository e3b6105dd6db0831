repo:
  namespace: hpcml_source
  api: v2.2
