# clingo comes from hpcml's own virtual environment.
bootstrap:
  enable: false
