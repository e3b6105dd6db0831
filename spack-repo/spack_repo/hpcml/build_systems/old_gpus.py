"""Bounds that upstream's recipes lack for NVIDIA GPUs before Turing, such as the P100 and V100."""

from spack.package import depends_on

BEFORE_TURING = ("50", "52", "53", "60", "61", "62", "70", "72")


def cudnn_for_old_gpus(when: str = "") -> None:
    """cuDNN 9.11 dropped them."""
    for arch in BEFORE_TURING:
        depends_on("cudnn@:9.10", when=f"{when} cuda_arch={arch}", type=("link", "run"))
