# Frameworks, their extensions, and what an image lets in.
format: 1
rules:
  other-framework:
    kind: extension-mismatch
    severity: error
    finds: An extension calls a symbol that the installed framework lacks.
    message: the installed {framework} does not define {symbols}, for {files}
    fix: build it again against the installed framework, with pip's --no-cache-dir and --no-build-isolation
    source: https://github.com/horovod/horovod/issues/656
  other-version:
    kind: extension-mismatch
    severity: error
    finds: A compiled package is for another version of the framework.
    message: "{package} is for {wanted}, and {have} is installed"
    fix: install the versions that belong together, or build it again against the installed framework, with pip's --no-cache-dir and --no-build-isolation
    source: https://github.com/horovod/horovod/issues/2619
  other-python:
    kind: extension-mismatch
    severity: error
    finds: An extension module is for another Python than its folder's.
    message: Python {python} passes over {files}, which is for another version
    fix: install it again with this Python's pip
    source: PEP 3149
  no-part:
    kind: extension-mismatch
    severity: error
    finds: Horovod or mpi4jax was built without the part for the installed framework.
    message: "{package} has no compiled part for {frameworks}"
    fix: build it again against the installed framework, with pip's --no-cache-dir and --no-build-isolation
    source:
      - https://github.com/horovod/horovod/issues/3877
      - https://github.com/mpi4jax/mpi4jax/issues/220
  part-left-out:
    kind: extension-mismatch
    severity: note
    finds: Horovod serves only one of two installed frameworks.
    message: "{package} has no compiled part for {frameworks}"
    fix: if you need it, build it again against the installed framework, with pip's --no-cache-dir and --no-build-isolation
    source: https://github.com/horovod/horovod/issues/3877
  toolkit-not-there:
    kind: xla-toolkit-not-found
    severity: error
    finds: A variable sends XLA to a toolkit that is not there.
    message: XLA needs {name}, and there is no {place}
    fix: correct {setting}
    source:
      - https://github.com/jax-ml/jax/issues/22590
      - https://github.com/ROCm/rocm-jax/pull/285
  no-toolkit:
    kind: xla-toolkit-not-found
    severity: warning
    finds: XLA's device library or linker is in none of the places where it looks.
    message: "{file} compiles while it runs, and will not find {name}{hint}"
    fix: install the toolkit's compiler, and set {setting} to it
    source:
      - https://github.com/jax-ml/jax/issues/22590
      - https://github.com/ROCm/rocm-jax/pull/285
  toolkit-not-seen:
    kind: xla-toolkit-not-found
    severity: note
    finds: XLA's device library or linker must come from the site.
    message: "{file} compiles while it runs, and needs the site's {name}{hint}"
    fix: have the job set {setting}
    source:
      - https://github.com/jax-ml/jax/issues/22590
      - https://github.com/ROCm/rocm-jax/pull/285
  host-needs-newer:
    kind: host-library-too-new
    severity: error
    finds: A library of the host needs a symbol version that the image lacks.
    message: the image's {library} lacks {marks}, for the host's {files}
    fix: use a base as new as the host, or bind less
    source:
      - https://github.com/apptainer/apptainer/pull/2606
      - https://github.com/apptainer/apptainer/issues/3041
  older-than-the-host:
    kind: host-library-too-new
    severity: warning
    finds: An image takes libraries from a host with a later glibc.
    message: the image serves glibc {have} and takes {libraries} from {site}, which has {host}
    fix: use a base with glibc {host} or later, or check it on {site} with --here
    source:
      - https://github.com/apptainer/apptainer/pull/2606
      - https://github.com/apptainer/apptainer/issues/3041
  older-and-alone:
    kind: host-library-too-new
    severity: note
    finds: An image has an older glibc than the host, and takes nothing from it.
    message: the image serves glibc {have}, and {site} has {host}, so libraries that are bound in may not load
    fix: bind none, nor use --rocm, which binds some; or use a base with glibc {host}
    source:
      - https://github.com/apptainer/apptainer/pull/2606
      - https://github.com/apptainer/apptainer/issues/3041
  user-site-open:
    kind: user-site-leak
    severity: warning
    finds: An image lets the packages in ~/.local replace its own.
    message: packages in ~/.local come before the image's, such as {packages}
    fix: set PYTHONNOUSERSITE=1 in the image, or in the job
    source: https://github.com/nipreps/mriqc/issues/775
  framework-without:
    kind: extension-mismatch
    severity: error
    finds: An extension links a library that the installed build of the framework lacks.
    message: the installed framework has no {libraries}, for {files}
    fix: install both for the same GPU runtime, or both for the CPU
    source: https://github.com/horovod/horovod/issues/2619
