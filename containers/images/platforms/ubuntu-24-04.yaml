# Ubuntu 24.04. Its glibc is new enough for the libraries of a SLES 15 SP6 host; that of 22.04 is not.
format: 1
base:
  # https://github.com/docker-library/repo-info (repos/ubuntu/remote/noble-20261110.1.md at 315e55a6)
  final: docker.io/library/ubuntu:noble-20261110.1@sha256:882e1e56091c9ffbc70c026ff5935fe85d3c91ad155917865ba2ffa23ede1560

os: {name: ubuntu24.04, glibc: "2.39"}
cpu: {login: x86_64_v3, compute: x86_64_v3}
compiler: {name: gcc, version: 13.3.0, prefix: /usr, c: /usr/bin/gcc, cxx: /usr/bin/g++}

externals:
  python: {version: 3.12.3, prefix: /usr}
  cmake: {version: 3.28.3, prefix: /usr}
  gmake: {version: "4.3", prefix: /usr}

packages:
  gcc: {build: [cmake, file, g++, make]}
  python: {build: [python3-dev, python3-venv], run: python3}

differences:
  python: {version: 3.12.3, why: "Ubuntu's own. A site has the one of its modules, or Spack's."}

unverified:
  packages: The names and versions of Ubuntu's packages are from public apt logs of 2026.
