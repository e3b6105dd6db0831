format: 1
pmi: [pmi2, pmix]

binds:
  - paths: [/cluster/projects, /cluster/work]
    why: Only the home folder is mounted by default.
    source: docs

notes:
  - The site offers --mpi=pmix for Open MPI. That its PMIx suits the image's is unverified.

sources:
  docs: https://github.com/UNINETTSigma2/documentation (containers; jobs/guides/running_mpi_jobs.md)
