repo:
  namespace: hpcml
  api: v2.2
