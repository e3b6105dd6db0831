# Spack's system scope while hpcml is set up. Your own settings go in `spack config edit config`.
config:
  environments_root: ..
  install_tree:
    root: $HPCML_CACHE/store
  source_cache: $HPCML_CACHE/sources
