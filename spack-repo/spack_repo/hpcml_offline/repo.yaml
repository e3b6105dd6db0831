repo:
  namespace: hpcml_offline
  api: v2.2
