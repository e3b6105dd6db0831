format: 1
pmi: pmi2

binds:
  - paths: [/pfs, /scratch, /projappl, /project, /flash, /appl]
    why: Only the home folder is mounted by default. These are the project areas and the site's data sets.
    source: course
  - paths: /var/spool/slurmd
    optional: true
    why: MPI talks to Slurm through it. Login nodes may lack it.
    source: course

# LUMI supports the design self-contained, which needs nothing more.
designs:
  host-libraries:
    binds:
      - {paths: /opt/cray, why: "Cray MPICH, PMI and what they link.", source: bindings}
      - {paths: /run/cxi, optional: true, why: The site's own list has it and gives no reason., source: bindings}
    # Not the host's libfabric 1.22: the images' OFI plugin is linked with 2.2, and would not load.
    libraries: ["{cray-mpich}/lib-abi-mpich", "{cray-pmi}/lib"]
    preload: /opt/cray/pe/mpich/8.1.32/gtl/lib/libmpi_gtl_hsa.so
    fallback: [/opt/cray/pe/lib64, /usr/lib64]
    source: bindings

sources:
  course: https://github.com/Lumi-supercomputer/LUMI-training-materials (docs/2day-20260422; containers)
  bindings: https://github.com/Lumi-supercomputer/LUMI-EasyBuild-contrib (s/singularity-bindings at 72d56e14)
