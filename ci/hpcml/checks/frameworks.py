"""Rules for frameworks that solve and build, and then leave the GPUs or the fast network unused."""

from collections.abc import Iterator

from hpcml.checks import bundled
from hpcml.checks.subject import Subject, some
from hpcml.model import versions
from hpcml.model.findings import Finding
from hpcml.model.site import PLUGINS, RUNTIMES

#: A pattern of package names, the first release that dropped GPUs, and the oldest GPU it kept.
#: Sources: NVIDIA's release notes of CUDA 13; Quansight/open-gpu-server issue 69 for cuDNN.
DROPPED = (
    (r"cuda|py-nvidia-cuda-runtime", "13", 75),
    (r"cudnn|py-nvidia-cudnn-cu\d+", "9.11", 75),
)
#: The same for PyTorch's wheels on CUDA 12.8 and later. Source: pytorch/pytorch issue 172352.
TORCH_DROPPED = (("2.11", 75), ("2.8", 70))


def gpu_operations(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu):
        return
    kind, library = "extension-mismatch", RUNTIMES[gpu.runtime].collective
    for node in subject.lock.named("py-horovod"):
        # Upstream's recipe has tensor_ops; in ours the GPU variant decides.
        operations = node.variants.get("tensor_ops", "nccl")
        if not any(map(node.has, RUNTIMES)) or operations != "nccl":
            message = f"{node} has no {library} operations, so every gradient goes through the CPU"
            yield subject.finding(kind, "error", message, f"use hpcml's py-horovod +{gpu.runtime}")
    for node in subject.lock.named("py-torch", "py-tensorflow", "py-jaxlib"):
        if node.has(gpu.runtime) and node.variants.get("nccl") is False:
            message = f"{node} is built without {library}, which training on several GPUs needs"
            variant = f"{RUNTIMES[gpu.runtime].arch_variant}={','.join(gpu.arch)}"
            fix = f"require +nccl, and {variant} for all"
            yield subject.finding("wrong-collective-library", "error", message, fix)


def one_collective_library(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu) or not (
        inside := bundled.collectives(subject.lock, gpu.runtime)
    ):
        return
    kind, lock = "wrong-library-copy", subject.lock
    library = RUNTIMES[gpu.runtime].collective
    for node in lock.named(library):
        message = f"{node} is a second {library} beside the one in {some(inside)}"
        users = some(other for other in lock.nodes if node.hash in other.dependencies)
        fix = f"build {users} +bundled" if users else "leave it out"
        yield subject.finding(kind, "error", message, fix)
    for node in lock.named(*PLUGINS) if gpu.runtime == "rocm" else ():
        if not node.has("bundled"):
            message = f"{node} links the system's HIP, and {some(inside)} brings its own"
            yield subject.finding(kind, "warning", message, "use hpcml's recipe, +bundled")


def old_gpus(subject: Subject) -> Iterator[Finding]:
    """These hold ready-made code, so no cuda_arch in the lock says which GPUs they run on."""
    if not (gpu := subject.site.gpu) or gpu.runtime != "cuda":
        return
    lock = subject.lock
    limits = [
        (node, first, oldest)
        for pattern, first, oldest in DROPPED
        for node in lock.matching(pattern)
    ]
    if any(versions.within(one, "12.8:") for one in bundled.toolkits(lock, "cuda")):
        limits += [(node, *limit) for node in lock.named("py-torch") for limit in TORCH_DROPPED]
    reported = set()
    for node, first, oldest in limits:
        lacking = [arch for arch in gpu.arch if int(arch.rstrip("af")) < oldest]
        if lacking and versions.within(node.version, f"{first}:") and node.hash not in reported:
            reported.add(node.hash)
            message = f"{node} has no code for {', '.join(lacking)}: it needs {oldest} or later"
            build = ", or its CUDA 12.6 build" if node.name == "py-torch" else ""
            fix = f"require a release before {first}{build}"
            yield subject.finding("gpu-arch-missing", "error", message, fix)
