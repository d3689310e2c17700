"""Prediction in memory on synthetic pixels, beside ONNX Runtime and scikit-learn with the same network.

All three get float32 pixels in the layout that they prefer, in blocks on a pool of one thread a core, at whichever
block size suits them best. The peers are also tried with their own threads, and are spared the scaling and the softmax.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from sklearn import config_context
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from terrasift.methods.network.network import Network
from terrasift.methods.network.predict import predict

from .harness import CORES, best_time, print_header, print_row

# pixels, bands, hidden units, classes, and the targets against ONNX Runtime and scikit-learn
CASES = [
    (8_000_000, 10, 32, 8, 4, 12),
    (2_000_000, 7, 8, 5, None, None),
    (1_000_000, 7, 50, 5, None, None),
    (125_000, 200, 150, 16, None, None),
]
BLOCK_SIZES = (2048, 8192, 32768, 131072)

Classifier = Callable[[np.ndarray], np.ndarray]
Peer = Callable[[Network, int], Classifier]


def random_network(bands: int, hidden: int, classes: int, rng: np.random.Generator) -> Network:
    return Network(
        np.zeros(bands),
        np.ones(bands),
        rng.normal(0, 2 / np.sqrt(bands), (hidden, bands)),
        rng.normal(size=hidden),
        rng.normal(size=(classes, hidden)),
        rng.normal(size=classes),
    )


def weights_of(network: Network) -> list[np.ndarray]:
    arrays = network.hidden_weights.T, network.hidden_bias, network.output_weights.T, network.output_bias
    return [np.ascontiguousarray(array, np.float32) for array in arrays]


def onnx_classifier(network: Network, threads: int) -> Classifier:
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["pixels", "w1", "b1"], ["sums"]),
            helper.make_node("Tanh", ["sums"], ["hidden"]),
            helper.make_node("Gemm", ["hidden", "w2", "b2"], ["scores"]),
            helper.make_node("ArgMax", ["scores"], ["classes"], axis=1, keepdims=0),
        ],
        "network",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [None, network.inputs])],
        [helper.make_tensor_value_info("classes", TensorProto.INT64, [None])],
        list(map(numpy_helper.from_array, weights_of(network), ["w1", "b1", "w2", "b2"])),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return lambda block: session.run(None, {"pixels": block})[0]


def sklearn_classifier(network: Network, _threads: int) -> Classifier:
    classes = np.arange(network.classes)
    model = MLPClassifier((network.hidden,), activation="tanh")
    model.partial_fit(np.zeros((len(classes), network.inputs), np.float32), classes, classes=classes)
    weights = weights_of(network)
    model.coefs_, model.intercepts_, model.out_activation_ = weights[::2], weights[1::2], "identity"

    def classify(block: np.ndarray) -> np.ndarray:
        with config_context(assume_finite=True):
            return model.predict(block)

    return classify


def timed(classify: Classifier, blocks: list[np.ndarray], workers: int) -> tuple[float, np.ndarray]:
    with ThreadPoolExecutor(workers) as pool:

        def work() -> list[list[np.ndarray]]:
            shares = np.array_split(np.arange(len(blocks)), workers)
            return list(pool.map(lambda share: [classify(blocks[index]) for index in share], shares))

        classes = np.concatenate([block for share in work() for block in share])
        return best_time(work), classes


def in_blocks(pixels: np.ndarray, size: int) -> list[np.ndarray]:
    return [pixels[start : start + size] for start in range(0, len(pixels), size)]


def time_ours(network: Network, pixels: np.ndarray, workers: int) -> tuple[float, np.ndarray]:
    layouts = ([np.ascontiguousarray(block.T) for block in in_blocks(pixels, size)] for size in BLOCK_SIZES)
    trials = (timed(lambda block: predict(network, block).classes, blocks, workers) for blocks in layouts)
    return min(trials, key=lambda trial: trial[0])


def time_peer(build: Peer, network: Network, pixels: np.ndarray, ours: np.ndarray, threads: int) -> float:
    """With `threads` of the peer's own, and the other cores in the pool."""
    times = []
    for size in BLOCK_SIZES:
        with threadpool_limits(threads):
            seconds, classes = timed(build(network, threads), in_blocks(pixels, size), CORES // threads)
        if np.mean(classes == ours) < 0.9999:  # near ties may fall either way
            raise RuntimeError(f"{build.__name__} gives other classes than TerraSift")
        times.append(seconds)
    return min(times)


def main() -> None:
    rng = np.random.default_rng(0)
    print_header()
    for count, bands, hidden, classes, onnx_target, sklearn_target in CASES:
        network = random_network(bands, hidden, classes, rng)
        pixels = rng.standard_normal((count, bands), np.float32)
        work = f"{count / 1e6:g} M pixels, {bands} bands, {hidden} units, {classes} classes"
        seconds, ours = time_ours(network, pixels, CORES)
        peers = ("ONNX Runtime", onnx_classifier, onnx_target), ("scikit-learn", sklearn_classifier, sklearn_target)
        for name, build, target in peers:
            pooled, threaded = (time_peer(build, network, pixels, ours, threads) for threads in (1, CORES))
            print_row(work, seconds, f"{name} at its best", min(pooled, threaded), target)
            if target:
                print_row(work, seconds, f"{name} on its own threads", threaded)
        print_row(work, seconds, "TerraSift on one core", time_ours(network, pixels, 1)[0])
