"""Trains a tiny BERT as a masked language model, with Horovod averaging the gradients.

    mpiexec -n 2 python bert.py --ranks 2

Each sentence repeats one word, apart from some noise, so a masked word can be guessed only by
attending to the others. The ranks start from different weights and see different sentences. The
exit status is 0 only if the loss fell and all ranks ended with the same weights.

It runs on Keras 3, and on tf-keras with TF_USE_LEGACY_KERAS=1.
"""

import argparse
import hashlib
import sys

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf

WORDS, LENGTH, WIDTH, HEADS, LAYERS = 32, 16, 32, 2, 2
MASK = WORDS  # The token that stands in for a hidden word.
BATCH, STEPS = 32, 100

layers = tf.keras.layers


def bert() -> tf.keras.Model:
    """Maps tokens and their positions to a score for each word at each position."""
    tokens = tf.keras.Input((LENGTH,), dtype="int32")
    positions = tf.keras.Input((LENGTH,), dtype="int32")
    x = layers.Embedding(WORDS + 1, WIDTH)(tokens) + layers.Embedding(LENGTH, WIDTH)(positions)
    x = layers.LayerNormalization()(x)
    for _ in range(LAYERS):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(HEADS, WIDTH // HEADS)(x, x))
        hidden = layers.Dense(4 * WIDTH, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(WIDTH)(hidden))
    return tf.keras.Model([tokens, positions], layers.Dense(WORDS)(x))


def batch(random: np.random.Generator) -> tuple[tf.Tensor, tf.Tensor]:
    """Sentences with about 15 % of their words masked, and the same sentences in full."""
    shape = (BATCH, LENGTH)
    topic, noise = random.integers(WORDS, size=(BATCH, 1)), random.integers(WORDS, size=shape)
    words = np.where(random.random(shape) < 0.1, noise, topic)
    tokens = np.where(random.random(shape) < 0.15, MASK, words)
    return tf.constant(tokens, tf.int32), tf.constant(words, tf.int32)


def choose_device() -> str:
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        return "CPU"
    # The launcher may show each rank all of the node's GPUs, or only its own.
    gpu = gpus[hvd.local_rank() % len(gpus)]
    tf.config.set_visible_devices(gpu, "GPU")
    tf.config.experimental.set_memory_growth(gpu, True)
    return "GPU"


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
    tf.keras.utils.set_random_seed(rank)
    random = np.random.default_rng(rank)
    model, optimizer = bert(), tf.keras.optimizers.Adam(3e-3)
    # Horovod needs TensorFlow's variables, which Keras 3 wraps in its own.
    variables = [v if isinstance(v, tf.Variable) else v.value for v in model.trainable_variables]
    hvd.broadcast_variables(variables, root_rank=0)

    @tf.function(autograph=False)
    def step(tokens: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        positions = tf.broadcast_to(tf.range(LENGTH), tokens.shape)
        masked = tf.cast(tokens == MASK, tf.float32)
        with tf.GradientTape() as tape:
            scores = model([tokens, positions], training=True)
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(words, scores)
            loss = tf.reduce_sum(errors * masked) / tf.reduce_sum(masked)
        # Embeddings have sparse gradients, which a GPU may add up in another order on each rank.
        tape = hvd.DistributedGradientTape(tape, sparse_as_dense=True)
        gradients = tape.gradient(loss, variables)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        return hvd.allreduce(loss)

    losses = [float(step(*batch(random))) for _ in range(STEPS)]
    first, last = losses[0], float(np.mean(losses[-10:]))

    weights = b"".join(variable.numpy().tobytes() for variable in variables)
    different = len(set(hvd.allgather_object(hashlib.sha256(weights).hexdigest())))
    if different > 1:
        sys.exit(f"FAILED: the {size} ranks have {different} different sets of weights")
    if not last < first / 2:
        sys.exit(f"FAILED: the loss went from {first:.2f} to {last:.2f}, and should have halved")
    if rank == 0:
        library = "NCCL" if hvd.cuda_built() else "RCCL" if hvd.rocm_built() else "MPI"
        exchange = library if device == "GPU" else "MPI"
        print(f"tensorflow {tf.__version__} on {device}, Horovod on {exchange}, world size {size}")
        print(f"OK: the loss fell from {first:.2f} to {last:.2f}, and all ranks have equal weights")


if __name__ == "__main__":
    main()
