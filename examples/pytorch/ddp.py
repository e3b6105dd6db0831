"""Data-parallel training of a ResNet-18 with DistributedDataParallel, one MPI rank for each GPU.

    mpiexec -n 2 python ddp.py --ranks 2

srun and jsrun work too, and so do CPUs. Each rank starts from its own weights and draws its own
images. The exit status is 0 only if the loss halved and all ranks ended with the same weights.
"""

import argparse
import hashlib
import os
import socket
import sys
import traceback
from datetime import timedelta
from statistics import fmean

import torch
import torch.distributed as dist
import torchvision
from mpi4py import MPI
from torch.nn.parallel import DistributedDataParallel

CLASSES, BATCH, STEPS = 4, 16, 20
WORLD = MPI.COMM_WORLD


def join() -> torch.device:
    """Start torch.distributed with what MPI knows, and return this rank's device."""
    node = WORLD.Split_type(MPI.COMM_TYPE_SHARED)
    device, backend = torch.device("cpu"), "gloo"
    if WORLD.allreduce(torch.cuda.is_available(), op=MPI.LAND):
        # A task sees either all the GPUs of its node, or only its own.
        device = torch.device("cuda", node.rank % torch.cuda.device_count())
        torch.cuda.set_device(device)
        gpu = torch.cuda.get_device_properties(device)
        identity = (str(getattr(gpu, "uuid", node.rank)), getattr(gpu, "pci_bus_id", None))
        if WORLD.allreduce(len(set(node.allgather(identity))) == node.size, op=MPI.LAND):
            backend = "nccl"  # On ROCm this name stands for RCCL.
        elif WORLD.rank == 0:
            print("WARNING: ranks share a GPU, which NCCL refuses; using gloo", file=sys.stderr)
    elif "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)  # Or each rank starts a thread for every core that it may use.

    # Rank 0 listens on a port that the system picks, and then tells the others.
    host = WORLD.bcast("127.0.0.1" if node.size == WORLD.size else socket.gethostname())
    if WORLD.rank == 0:
        store = dist.TCPStore(host, 0, WORLD.size, is_master=True, wait_for_workers=False)
        WORLD.bcast(store.port)
    else:
        store = dist.TCPStore(host, WORLD.bcast(None), WORLD.size)
    dist.init_process_group(
        backend, store=store, rank=WORLD.rank, world_size=WORLD.size, timeout=timedelta(minutes=5)
    )
    return device


def fingerprint(model: torch.nn.Module) -> str:
    """A digest of the trained weights. Batch statistics are left out: each rank has its own."""
    weights = torch.nn.utils.parameters_to_vector(model.parameters())
    return hashlib.sha256(weights.detach().cpu().numpy().tobytes()).hexdigest()


def train(device: torch.device) -> tuple[torch.nn.Module, list[float]]:
    # An image is the pattern of its class, which all ranks share, plus noise.
    torch.manual_seed(0)
    patterns = torch.randn(CLASSES, 3, 32, 32)
    torch.manual_seed(1 + WORLD.rank)

    model = torchvision.models.resnet18(num_classes=CLASSES).to(device)
    model = DistributedDataParallel(model, device_ids=[device] if device.type == "cuda" else None)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9)
    losses = []
    for _ in range(STEPS):
        labels = torch.randint(CLASSES, (BATCH,))
        images = patterns[labels] + 0.5 * torch.randn(BATCH, 3, 32, 32)
        loss = torch.nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return model.module, losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, help="fail unless the world has this many ranks")
    expected_size = parser.parse_args().ranks

    # Under the wrong launcher each process is a world of its own, and all of them succeed.
    if expected_size not in (None, WORLD.size):
        sys.exit(f"FAILED: the world has {WORLD.size} rank(s), not {expected_size}")
    if int(os.environ.get("WORLD_SIZE", WORLD.size)) != WORLD.size:
        sys.exit("FAILED: start this with mpiexec or srun, not with torchrun")

    device = join()
    backend = dist.get_backend()
    model, losses = train(device)
    dist.destroy_process_group()

    # The checks go through MPI, so they do not rest on the library that they test.
    first = WORLD.allreduce(losses[0]) / WORLD.size
    last = WORLD.allreduce(fmean(losses[-5:])) / WORLD.size
    if len(set(WORLD.allgather(fingerprint(model)))) != 1:
        sys.exit("FAILED: the ranks ended with different weights")
    if not last < first / 2:
        sys.exit(f"FAILED: the loss went from {first:.3f} to {last:.3f}, and should have halved")
    if WORLD.rank == 0:
        print(f"torch {torch.__version__}, torchvision {torchvision.__version__}")
        print(f"on {device.type} with {backend}, world size {WORLD.size}")
        print(f"OK: the loss fell from {first:.3f} to {last:.3f}; all ranks have the same weights")


if __name__ == "__main__":
    try:
        main()
    except Exception:
        # Or the other ranks would wait for this one until the job's time is up.
        traceback.print_exc()
        WORLD.Abort(1)
