# Spack's system scope in the build stage.
config:
  install_tree:
    root: /opt/software
    # A folder for each repo, so that the final stage can give each a layer.
    projections:
      all: "{namespace}/{name}-{version}-{hash:7}"
  build_stage: [/build/stage]
  source_cache: /build/sources
