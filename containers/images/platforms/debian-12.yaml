# Debian 12 with its own gcc, Python and MPICH. Nothing but Python packages is compiled.
format: 1
base:
  # https://github.com/docker-library/repo-info (repos/debian/remote/12.15-slim.md at 05f354f0)
  build: &debian docker.io/library/debian:12.15-slim@sha256:abd67ffcfa541b485a3dff59865ab629aa048a6c613e639d36e7456b0b229241
  final: *debian

os: {name: debian12, glibc: "2.36"}
cpu: {login: x86_64_v3, compute: x86_64_v3}
compiler: {name: gcc, version: 12.2.0, prefix: /usr, c: /usr/bin/gcc, cxx: /usr/bin/g++}
mpi: mpich

externals:
  python: {version: 3.11.2, prefix: /usr}
  mpich: {version: 4.0.2, prefix: /usr}
  cmake: {version: 3.25.1, prefix: /usr}
  gmake: {version: "4.3", prefix: /usr}

packages:
  gcc: {build: [g++, make]}
  python: {build: [python3-dev, python3-venv], run: python3}
  mpich: {build: libmpich-dev, run: mpich}
