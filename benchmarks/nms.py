"""Time xonnx.nms beside each peer that is installed, on one thread each, and time its first call.

Exits with 1 if a peer is faster, if onnxruntime selects other boxes, or if a first call is slow.
"""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
from detection_scenes import DETECTORS, SCALES, best_seconds, peers, scene

import xonnx

FIRST_CALL = """
import time
start = time.perf_counter()
import numba
imported = time.perf_counter()
import xonnx
xonnx.nms([[[0, 0, 1, 1]]], [[[1]]], 1, 0.5)
print(imported - start, time.perf_counter() - imported)
"""


# These peers are timed on the candidates alone: thresholding and conversion are done for them.
def torchvision_call(boxes, scores, labels, iou):
    import torch
    from torchvision.ops import batched_nms

    torch.set_num_threads(1)
    return partial(batched_nms, *map(torch.from_numpy, (boxes, scores, labels)), iou)


def opencv_call(boxes, scores, labels, iou):
    import cv2

    cv2.setNumThreads(1)
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(np.float64)
    return partial(cv2.dnn.NMSBoxesBatched, rectangles, scores, labels.astype(np.int32), 0.0, iou)


def lsnms_call(boxes, scores, labels, iou):
    import lsnms

    pixels = (boxes.astype(np.float64) - boxes.min()) * 1000
    return partial(lsnms.nms, pixels, scores.astype(np.float64), iou, 0.0, class_ids=labels)


PEERS = {"torchvision": torchvision_call, "cv2": opencv_call, "lsnms": lsnms_call}


def workloads():
    for name, detector in DETECTORS.items():
        encodings, scores, anchors = scene(detector)
        by_class = np.ascontiguousarray(scores[..., detector.background :].swapaxes(1, 2))
        boxes = xonnx.decode_boxes(encodings, anchors, scales=SCALES)
        yield name, boxes, by_class, detector.iou_threshold, detector.score_threshold
    rng = np.random.default_rng(0)
    centers = rng.random((2500, 2)).repeat(4, axis=0) + rng.normal(0, 0.001, (10_000, 2))
    boxes = np.float32(np.hstack([centers - 0.006, centers + 0.006]))
    yield "Crowd 10,000 x 1", boxes[None], rng.random((1, 1, 10_000), np.float32), 0.5, 0.0


def measure(name, boxes, scores, iou, floor):
    limit = scores.shape[2]  # most peers have none
    calls = {
        "xonnx": partial(xonnx.nms, boxes, scores, limit, iou, floor),
        "onnxruntime": partial(peers.onnxruntime_nms(limit, iou, floor), boxes, scores),
    }
    rows = calls["xonnx"]()
    same = np.array_equal(rows, calls["onnxruntime"]())
    differences = {"onnxruntime": "" if same else ", DIFFERENT"}
    labels, indices = np.nonzero(scores[0] > np.float32(floor))
    for peer in filter(find_spec, PEERS):
        calls[peer] = PEERS[peer](boxes[0, indices], scores[0, labels, indices], labels.copy(), iou)
        kept = np.asarray(calls[peer]())
        differing = set(zip(labels[kept], indices[kept])) ^ set(map(tuple, rows[:, 1:]))
        differences[peer] = f", {len(differing)} boxes differ" if differing else ""

    seconds = best_seconds(calls | {"read": scores.max})
    ours = seconds["xonnx"]
    print(f"{name}: {len(labels)} candidates, {len(rows)} kept")
    print(f"  xonnx       {ours * 1e3:9.3f} ms, {ours / seconds['read']:.1f}x reading the scores")
    for peer, remark in differences.items():
        print(f"  {peer:11} {seconds[peer] * 1e3:9.3f} ms, {seconds[peer] / ours:.1f}x xonnx{remark}")
    return same and all(seconds[peer] >= ours for peer in differences)


def first_call():
    runs = [subprocess.check_output([sys.executable, "-P", "-c", FIRST_CALL]).split() for _ in range(3)]
    imported, called = np.array(runs, float).min(axis=0)
    print(f"New process, warm cache: import numba {imported:.2f} s, then the first call {called:.2f} s")
    return called < 1


if __name__ == "__main__":
    if missing := [peer for peer in PEERS if not find_spec(peer)]:
        print("Not installed:", *missing)
    sys.exit(not all([*(measure(*workload) for workload in workloads()), first_call()]))
