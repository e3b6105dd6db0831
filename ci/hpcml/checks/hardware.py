"""Rules for a lock against the site's OS, CPUs, GPUs and driver."""

from collections import defaultdict
from collections.abc import Iterator

import archspec.cpu

from hpcml.checks import bundled
from hpcml.checks.subject import Subject, some
from hpcml.model import versions
from hpcml.model.findings import Finding
from hpcml.model.image import Image
from hpcml.model.lock import Node
from hpcml.model.site import RUNTIMES

#: Frameworks that run on the CPU, without a word, when they are built with no GPU support.
FRAMEWORKS = ("py-jaxlib", "py-torch", "py-tensorflow")


def operating_system(subject: Subject) -> Iterator[Finding]:
    wanted = subject.site.os.name
    for other in sorted({node.os for node in subject.lock.nodes if not node.external} - {wanted}):
        message = f"the lock is for {other}, and {subject.site_name} runs {wanted}"
        fix = "solve it for this site, unless it will run in a container"
        yield subject.finding("wrong-os", "warning", message, fix)


def cpu_target(subject: Subject) -> Iterator[Finding]:
    cpu, known = subject.site.cpu, archspec.cpu.TARGETS
    by_target: dict[str, list[Node]] = defaultdict(list)
    for node in subject.lock.nodes:
        if not node.external:
            by_target[node.target].append(node)
    kind, fix = "cpu-target-too-new", f"require target={cpu.target} for all packages"
    for target, nodes in by_target.items():
        built = f"the target of {some(nodes)} is {target}"
        if target not in known:
            yield subject.finding(kind, "note", f"{built}, which archspec does not know", fix)
        elif refusing := [name for name in cpu.compute if not known[target] <= known[name]]:
            message = f"{built}, which the {' and '.join(refusing)} compute nodes cannot run"
            yield subject.finding(kind, "error", message, fix)
        elif not known[target] <= known[cpu.login]:
            message = f"{built}, which the {cpu.login} login nodes cannot run"
            yield subject.finding(kind, "note", message, f"build on a compute node, or {fix}")


def gpu_target(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu):
        return
    variant = RUNTIMES[gpu.runtime].arch_variant
    by_targets: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    for node in subject.lock.nodes:
        if variant in node.variants and node.variants.get(gpu.runtime) is not False:
            by_targets[node.values(variant)].append(node)
    kind, fix = "gpu-arch-missing", f"set {variant}={','.join(gpu.arch)} for all packages"
    for targets, nodes in by_targets.items():
        setting = f"{variant}={','.join(targets)}"
        if set(targets) <= {"none", "auto"}:
            if built := [node for node in nodes if not node.external]:
                message = f"{setting} leaves the GPU to chance in {some(built)}"
                yield subject.finding(kind, "warning", message, fix)
        elif lacking := [arch for arch in gpu.arch if not any(_runs(t, arch) for t in targets)]:
            message = f"{setting} in {some(nodes)} has no code for {', '.join(lacking)}"
            yield subject.finding(kind, "error", message, fix)


def _runs(target: str, arch: str) -> bool:
    """CUDA code also runs on a later minor of its major; AMD code only on its own processor."""
    if target.isdecimal() and (device := arch.rstrip("af")).isdecimal():
        return target[:-1] == device[:-1] and target[-1] <= device[-1]
    if arch.startswith("gfx"):
        return target.split(":")[0] == arch.split(":")[0]
    return target.rstrip("af") == arch.rstrip("af")


def gpu_vendor(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu):
        return
    kind, lock = "gpu-arch-missing", subject.lock
    for other, runtime in RUNTIMES.items():
        foreign = [node for node in lock.nodes if node.has(other) or node.name == runtime.toolkit]
        # HIP also has a CUDA back end, which is at home on NVIDIA GPUs.
        foreign = [node for node in foreign if not (node.name == "hip" and node.has("cuda"))]
        if other != gpu.runtime and foreign:
            message = f"the lock has {other} ({some(foreign)}), and the GPUs need {gpu.runtime}"
            yield subject.finding(kind, "error", message, f"build with +{gpu.runtime} ~{other}")
    toolkit = lock.named(RUNTIMES[gpu.runtime].toolkit)
    for node in lock.named(*FRAMEWORKS):
        if not any(map(node.has, RUNTIMES)) and (gpu.runtime in node.variants or not toolkit):
            message = f"{node} has no {gpu.runtime} support, so it will run on the CPU"
            yield subject.finding(kind, "warning", message, f"build it with +{gpu.runtime}")


def gpu_driver(subject: Subject) -> Iterator[Finding]:
    # An image has no driver. It is held against those of the sites that run it.
    if not (gpu := subject.site.gpu) or isinstance(subject.site, Image):
        return
    kind = "gpu-driver-too-old"
    packages = ("hip", "hsa-rocr-dev", "rccl") if gpu.runtime == "rocm" else ("cuda",)
    found = {node.version for node in subject.lock.named(*packages)}
    for version in sorted(found | bundled.toolkits(subject.lock, gpu.runtime)):
        toolkit = f"{gpu.runtime} {version}"
        if gpu.driver is None:
            message = f"{toolkit} was not checked: the driver of {subject.site_name} is unknown"
            yield subject.finding(kind, "note", message, "set gpu.driver in the site file")
        elif (verdict := _accepts(subject, gpu.runtime, gpu.driver, version)) is None:
            message = f"{toolkit} was not checked: nothing is known of it with driver {gpu.driver}"
            yield subject.finding(kind, "note", message, "extend environments/config/drivers.yaml")
        elif not verdict[0]:
            message = f"driver {gpu.driver} refuses {toolkit}: {verdict[1]}"
            yield subject.finding(kind, "error", message, f"use a {gpu.runtime} that it accepts")


def _accepts(subject: Subject, runtime: str, driver: str, version: str) -> tuple[bool, str] | None:
    """Whether the driver accepts the toolkit, and the rule; None where the tables are silent."""
    if not versions.numbers(version):
        return None
    if runtime == "rocm":
        for release, accepted in subject.drivers.rocm.items():
            if versions.within(driver, release):
                rule = f"it accepts {accepted.replace(':', ' to ').replace(',', ', ')}"
                return versions.within(version, accepted), rule
        return None
    for major, oldest in subject.drivers.cuda.items():
        if versions.within(version, major):
            return versions.within(driver, f"{oldest}:"), f"CUDA {major} needs {oldest} or later"
    return None
