format: 1

binds:
  - paths: [/users, /projappl, /scratch, $TMPDIR, $LOCAL_SCRATCH]
    why: The disk areas and the node's own disk.
    source: guide

sources:
  guide: https://github.com/CSCfi/csc-user-guide (docs/computing, August 2026)
