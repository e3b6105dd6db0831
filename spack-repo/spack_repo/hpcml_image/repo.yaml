repo:
  namespace: hpcml_image
  api: v2.2
