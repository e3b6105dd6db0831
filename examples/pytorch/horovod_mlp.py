"""Trains a small classifier, with Horovod averaging the gradients.

    mpiexec -n 2 python horovod_mlp.py --ranks 2

The class of a point is the index of its largest coordinate. The ranks start from different
weights and see different points. The exit status is 0 only if the loss fell and all ranks ended
with the same weights.
"""

import argparse
import sys

import horovod.torch as hvd
import torch

CLASSES, WIDTH, BATCH, STEPS = 8, 64, 64, 100


def choose_device() -> torch.device:
    # A Horovod that was built for CPUs cannot take a tensor that is on a GPU.
    if not (torch.cuda.is_available() and hvd.nccl_built()):
        return torch.device("cpu")
    # The launcher may show each rank all of the node's GPUs, or only its own.
    device = torch.device("cuda", hvd.local_rank() % torch.cuda.device_count())
    torch.cuda.set_device(device)
    return device


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, help="fail unless the world has this many ranks")
    expected_size = parser.parse_args().ranks
    hvd.init()
    rank, size = hvd.rank(), hvd.size()

    # Under the wrong launcher each process is a world of its own, and all of them succeed.
    if expected_size not in (None, size):
        sys.exit(f"FAILED: the world has {size} rank(s), not {expected_size}")

    device = choose_device()
    torch.manual_seed(rank)
    model = torch.nn.Sequential(
        torch.nn.Linear(CLASSES, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, CLASSES)
    ).to(device)
    hvd.broadcast_parameters(model.state_dict(), root_rank=0)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    optimizer = hvd.DistributedOptimizer(optimizer, named_parameters=model.named_parameters())

    losses = []
    for _ in range(STEPS):
        points = torch.randn(BATCH, CLASSES, device=device)
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(points), points.argmax(dim=1))
        loss.backward()
        optimizer.step()
        losses.append(hvd.allreduce(loss.detach()).item())
    first, last = losses[0], sum(losses[-10:]) / 10

    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    different = len(hvd.allgather(weights[None]).unique(dim=0))
    if different > 1:
        sys.exit(f"FAILED: the {size} ranks have {different} different sets of weights")
    if not last < first / 2:
        sys.exit(f"FAILED: the loss went from {first:.2f} to {last:.2f}, and should have halved")
    if rank == 0:
        exchange = "MPI" if device.type == "cpu" else "RCCL" if hvd.rocm_built() else "NCCL"
        print(f"torch {torch.__version__} on {device}, Horovod on {exchange}, world size {size}")
        print(f"OK: the loss fell from {first:.2f} to {last:.2f}, and all ranks have equal weights")


if __name__ == "__main__":
    main()
