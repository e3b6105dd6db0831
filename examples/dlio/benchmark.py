"""DLIO in three steps: generate a data set, train on it, and train again under the profiler.

    mpiexec -n 2 python benchmark.py --ranks 2

srun and jsrun work too. All ranks must see the output folder. It gets data/, with the data set,
and a folder for each step, with DLIO's log, its summary.json and, in profile/, a trace for each
rank. To keep the nodes' caches out of the figures, generate in one job and train in another:

    mpiexec -n 2 python benchmark.py --output run1 --steps generate
    mpiexec -n 2 python benchmark.py --output run1 --steps train profile

The exit status is 0 only if every rank took all its steps and, when profiling, traced its reads.
DLIO's own verdict, train_au_meet_expectation, says whether the storage kept up. It is shown, but
a slow disk is no failure here.
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from typing import Any

from mpi4py import MPI
from omegaconf import OmegaConf

WORLD = MPI.COMM_WORLD
STEPS = ("generate", "train", "profile")
WORKLOADS = Path(__file__).resolve().parent / "workload"


def require(problem: str | None) -> None:
    """Stop all ranks if any of them has a problem."""
    problems = [found for found in WORLD.allgather(problem) if found]
    if problems:
        if WORLD.rank == 0:
            print(f"FAILED: {problems[0]}", file=sys.stderr, flush=True)
        WORLD.barrier()
        sys.exit(1)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, help="fail unless the world has this many ranks")
    parser.add_argument(
        "--workload",
        default="small_pytorch",
        help="a DLIO workload file, or small_pytorch (the default) or small_tensorflow",
    )
    parser.add_argument("--output", type=Path, help="default: a new folder dlio-* in this one")
    parser.add_argument(
        "--steps", nargs="+", choices=STEPS, help="default: all; profile only if it is installed"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="first delete the folders that these steps write, data/ included if generating",
    )
    return parser.parse_args()


def load_workload(name: str) -> Any:
    path = Path(name) if Path(name).is_file() else WORKLOADS / f"{name}.yaml"
    require(None if path.is_file() else f"there is no workload {name}, and no {path}")
    workload = OmegaConf.load(path)
    # DLIO needs equal shares, of at least a batch each.
    dataset = workload.dataset
    least = math.ceil(workload.reader.get("batch_size", 1) / dataset.get("num_samples_per_file", 1))
    files = WORLD.size * max(least, math.ceil(dataset.num_files_train / WORLD.size))
    if files != dataset.num_files_train and WORLD.rank == 0:
        print(f"num_files_train is raised to {files}, for {WORLD.size} equal shares", flush=True)
    dataset.num_files_train = files
    return workload


def batches_per_epoch(workload: Any) -> int:
    samples = workload.dataset.num_files_train * workload.dataset.get("num_samples_per_file", 1)
    available = samples // WORLD.size // workload.reader.get("batch_size", 1)
    limit = workload.train.get("total_training_steps", -1)
    return int(limit if limit > 0 else available)


def prepare(output: Path | None, steps: list[str], overwrite: bool) -> Path:
    """The output folder, with nothing in it that `steps` would write over."""
    problem = None
    if WORLD.rank == 0:
        output = (output or Path(tempfile.mkdtemp(prefix="dlio-", dir="."))).resolve()
        written = [*steps, "data"] if "generate" in steps else steps
        taken = [output / name for name in written if (output / name).exists()]
        if "generate" not in steps and not (output / "data").is_dir():
            problem = f"{output} has no data; run the step generate first"
        elif taken and not overwrite:
            problem = f"{taken[0]} exists; choose another --output, or add --overwrite"
        else:
            for folder in taken:
                shutil.rmtree(folder)
            output.mkdir(parents=True, exist_ok=True)
    require(problem)
    shared: Path = WORLD.bcast(output)
    require(None if shared.is_dir() else f"rank {WORLD.rank} does not see {shared}")
    return shared


def run(step: str, workload: Any, output: Path) -> None:
    """What the command dlio_benchmark does, without ending MPI, which cannot start twice."""
    from dlio_benchmark.main import DLIOBenchmark
    from dlio_benchmark.utils import config, utility

    # DLIO takes any error in importing the profiler to mean that there is none.
    if step == "profile" and not utility.DFTRACER_ENABLE:
        importlib.import_module("dftracer.logger")
    config.DFTRACER_ENABLE = step == "profile"
    settings = {
        "workflow": {"generate_data": step == "generate", "train": step != "generate"},
        "dataset": {"data_folder": str(output / "data"), "keep_files": True},
        "checkpoint": {"checkpoint_folder": str(output / step / "checkpoints")},
        # By default each rank names a folder after its own clock.
        "output": {"folder": str(output / step)},
    }
    utility.DLIOMPI.get_instance().initialize()
    benchmark = DLIOBenchmark(OmegaConf.merge(workload, settings))
    benchmark.initialize()
    benchmark.run()
    benchmark.finalize()


def check_data(workload: Any, output: Path) -> str:
    found = (output / "data" / "train").rglob(f"*.{workload.dataset.format}")
    sizes = WORLD.bcast([path.stat().st_size for path in found] if WORLD.rank == 0 else None)
    wanted = workload.dataset.num_files_train
    if len(sizes) != wanted or not all(sizes):
        require(f"{sum(map(bool, sizes))} files were written, not {wanted}")
    return f"{len(sizes)} files, {sum(sizes) / 2**20:.1f} MiB"


def check_training(workload: Any, folder: Path) -> str:
    # DLIO works out the summary's counts from the settings; the ranks' records have the real ones.
    record = json.loads((folder / f"{WORLD.rank}_output.json").read_text())
    epochs = [epoch for name, epoch in record.items() if name.isdigit()]
    taken = sum(
        len(times)
        for epoch in epochs
        for block, times in epoch["proc"].items()
        if block.startswith("block")
    )
    wanted = batches_per_epoch(workload) * workload.train.get("epochs", 1)
    require(None if taken == wanted else f"rank {WORLD.rank} read {taken} batches, not {wanted}")
    samples = WORLD.allreduce(taken) * workload.reader.get("batch_size", 1)

    path = folder / "summary.json"
    summary = WORLD.bcast(json.loads(path.read_text()) if WORLD.rank == 0 else None)
    expected = {"num_accelerators": WORLD.size, "num_files_train": workload.dataset.num_files_train}
    for key, value in expected.items():
        if summary[key] != value:
            require(f"{key} is {summary[key]} in {path}, not {value}")
    metric = summary["metric"]
    rate = metric["train_throughput_mean_samples_per_second"]
    if not 0 < rate < math.inf:
        require(f"the throughput is {rate} in {path}")
    verdict = "meets" if metric["train_au_meet_expectation"] == "success" else "is slower than"
    return (
        f"{samples} samples at {rate:.0f}/s ({metric['train_io_mean_MB_per_second']:.1f} MiB/s),"
        f" accelerators {metric['train_au_mean_percentage']:.0f}% busy"
        f" (the storage {verdict} DLIO's target)"
    )


def check_trace(folder: Path) -> str:
    path = folder / f"trace-{WORLD.rank}-of-{WORLD.size}.pfw"
    require(None if path.is_file() else f"the profiler did not write {path}")
    events: Counter[str] = Counter()
    with path.open() as lines:  # After a bracket, each line is an event.
        for event in (json.loads(line) for line in lines if line.strip(" []\n")):
            if event["cat"] == "POSIX" and "read" in event["name"]:
                events["read"] += 1
            elif event["name"].endswith("Framework.compute"):
                events["compute"] += 1
    missing = [kind for kind in ("read", "compute") if not events[kind]]
    require(f"{path} has no {missing[0]} events" if missing else None)
    reads, computes = WORLD.allreduce(events["read"]), WORLD.allreduce(events["compute"])
    return f"{WORLD.size} trace(s) with {reads} reads and {computes} training steps"


def main() -> None:
    options = arguments()
    # Under the wrong launcher each process is a world of its own, and all of them succeed.
    if options.ranks not in (None, WORLD.size):
        require(f"the world has {WORLD.size} rank(s), not {options.ranks}")

    steps = [step for step in STEPS if step in (options.steps or STEPS)]
    report = []
    if "profile" in steps and not importlib.util.find_spec("dftracer"):
        if options.steps:
            require("the step profile needs pydftracer, which is not installed")
        steps.remove("profile")
        report.append("profile: left out, because pydftracer is not installed")
    if "generate" not in steps and not options.output:
        require("without the step generate, --output must name a folder that has the data")
    # The profiler reads this when it is imported.
    os.environ["DFTRACER_ENABLE"] = "1" if "profile" in steps else "0"

    workload = load_workload(options.workload)
    output = prepare(options.output, steps, options.overwrite)
    for step in steps:
        run(step, workload, output)
        if step == "generate":
            report.append(f"{step}: {check_data(workload, output)}")
        else:
            report.append(f"{step}: {check_training(workload, output / step)}")
        if step == "profile":
            report.append(f"{step}: {check_trace(output / step)}")
    if WORLD.rank == 0:
        print(*report, sep="\n")
        print(f"OK: {', '.join(steps)} on {WORLD.size} rank(s); the results are in {output}")


if __name__ == "__main__":
    try:
        main()
    except Exception:
        # Or the other ranks would wait for this one until the job's time is up.
        traceback.print_exc()
        WORLD.Abort(1)
