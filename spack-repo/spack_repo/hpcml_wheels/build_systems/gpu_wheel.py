"""Directives for wheels that hold GPU code."""

from typing import Optional, Sequence

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import any_combination_of, conflicts, variant


def amdgpu_targets(embedded: Sequence[str], when: str = "") -> None:
    """Record the target in the lock, and refuse one for which the wheel has no code."""
    _target_variant("amdgpu_target", ROCmPackage.amdgpu_targets, when)
    for target in ROCmPackage.amdgpu_targets:
        if target.split(":")[0] not in embedded:
            conflicts(f"amdgpu_target={target}", msg=f"the wheel has no code for {target}")


def cuda_archs(oldest: int, newest: Optional[int] = None, when: str = "") -> None:
    """Record the compute capability in the lock, and refuse one that the wheel cannot run on."""
    _target_variant("cuda_arch", CudaPackage.cuda_arch_values, when)
    for arch in CudaPackage.cuda_arch_values:
        if int(arch.rstrip("af")) < oldest:
            conflicts(f"cuda_arch={arch}", msg=f"the wheel needs sm_{oldest} or newer")
        elif newest and int(arch.rstrip("af")) > newest:
            conflicts(f"cuda_arch={arch}", msg=f"the wheel has no code after sm_{newest}")


def _target_variant(name: str, values: Sequence[str], when: str) -> None:
    choices = any_combination_of(*values)
    variant(name, values=choices, sticky=True, when=when or None, description="GPUs to run on")
    conflicts(f"{name}=none", msg=f"set {name} to the GPUs that the wheel will run on")
