"""Data-parallel training of a tiny BERT with Accelerate, one MPI rank for each GPU.

    mpiexec -n 2 python accelerate_bert.py --ranks 2

srun and jsrun work too, and so do CPUs; `accelerate launch` is not needed. The model is made from
a configuration, so nothing is downloaded. Each rank starts from its own weights and gets its own
share of the sentences. The exit status is 0 only if the loss halved and all ranks ended with the
same weights.
"""

import argparse
import hashlib
import os
import socket
import sys
import traceback
from datetime import timedelta
from statistics import fmean

import accelerate
import torch
import torch.distributed as dist
import transformers
from mpi4py import MPI
from torch.utils.data import DataLoader, TensorDataset

CLASSES, WORDS, LENGTH, BATCH, STEPS = 4, 64, 16, 16, 60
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
        os.environ["OMP_NUM_THREADS"] = "1"  # Accelerate would choose a number otherwise.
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
    # Accelerate keeps a process group that exists, but reads the layout from these.
    os.environ.update(
        RANK=str(WORLD.rank),
        WORLD_SIZE=str(WORLD.size),
        LOCAL_RANK=str(node.rank),
        LOCAL_WORLD_SIZE=str(node.size),
        MASTER_ADDR=host,
        MASTER_PORT=str(store.port),
    )
    return device


def fingerprint(model: torch.nn.Module) -> str:
    """A digest of the trained weights."""
    weights = torch.nn.utils.parameters_to_vector(model.parameters())
    return hashlib.sha256(weights.detach().cpu().numpy().tobytes()).hexdigest()


def sentences() -> DataLoader:
    """The same on every rank, for Accelerate to share out. Each class has words of its own."""
    random = torch.Generator().manual_seed(0)
    count = BATCH * STEPS * WORLD.size
    labels = torch.randint(CLASSES, (count,), generator=random)
    words = torch.randint(WORDS // CLASSES, (count, LENGTH), generator=random)
    return DataLoader(TensorDataset(words * CLASSES + labels[:, None], labels), batch_size=BATCH)


def train(device: torch.device) -> tuple[torch.nn.Module, list[float]]:
    # Without cpu=True, Accelerate lets each rank that has no GPU train alone.
    accelerator = accelerate.Accelerator(cpu=device.type == "cpu")
    torch.manual_seed(1 + WORLD.rank)
    config = transformers.BertConfig(
        vocab_size=WORDS,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=LENGTH,
        num_labels=CLASSES,
        pad_token_id=None,
    )
    model = transformers.BertForSequenceClassification(config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    model, optimizer, loader = accelerator.prepare(model, optimizer, sentences())
    if len(loader) != STEPS:
        sys.exit(f"FAILED: Accelerate gave rank {WORLD.rank} {len(loader)} batches, not {STEPS}")

    model.train()
    losses = []
    for words, labels in loader:
        loss = model(input_ids=words, labels=labels).loss
        optimizer.zero_grad()
        accelerator.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return accelerator.unwrap_model(model), losses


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
        print(
            *(f"{m.__name__} {m.__version__}" for m in (torch, accelerate, transformers)), sep=", "
        )
        print(f"on {device.type} with {backend}, world size {WORLD.size}")
        print(f"OK: the loss fell from {first:.3f} to {last:.3f}; all ranks have the same weights")


if __name__ == "__main__":
    try:
        main()
    except Exception:
        # Or the other ranks would wait for this one until the job's time is up.
        traceback.print_exc()
        WORLD.Abort(1)
