# The Spack that solves and installs every environment. Changing a commit makes all locks stale.
format: 1
spack:           # 1.2.0.dev0, the commit that this spack-packages release was tested with
  git: https://github.com/spack/spack.git
  commit: 63943396d634faa92cb59474df3558ec9b9b2425
spack_packages:  # v2026.06.0
  git: https://github.com/spack/spack-packages.git
  commit: d4f7c711a6a42f1c4d551c8fd10fce9a11340a81
