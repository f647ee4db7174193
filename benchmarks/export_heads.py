"""Export the post-processing of detectors with PyTorch, each with synthetic inputs, for heads.py.

python benchmarks/export_heads.py FOLDER      # needs torch, torchvision and onnx
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torchvision.models import detection
from torchvision.ops import batched_nms, box_convert, nms

SIDE, CLASSES = 640, 80
RANDOM = torch.Generator().manual_seed(0)


def noise(*shape):
    return torch.randn(*shape, generator=RANDOM)


def anchors(count):
    centres = SIDE * torch.rand(count, 2, generator=RANDOM)
    return box_convert(
        torch.cat([centres, 30 + 100 * torch.rand(count, 2, generator=RANDOM)], 1), "cxcywh", "xyxy"
    )


def logits(images, count, classes, found=400):
    """Low, but for one class in `found` boxes of each image."""
    values = 0.7 * noise(images, count, classes) - 9
    for image in values:
        rows = torch.randperm(count, generator=RANDOM)[:found]
        image[rows, torch.randint(classes, (found,), generator=RANDOM)] = noise(found)
    return values


class Head(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def of_torchvision(build, names, levels=None):
    """The model's own post-process, on anchors and the outputs of its head."""
    model = build(weights=None, weights_backbone=None)

    def run(boxes, *outputs):
        cut = (lambda x, axis: list(x.split(levels, axis))) if levels else (lambda x, axis: x)
        given = {name: cut(output, 1) for name, output in zip(names, outputs)}
        (found,) = model.postprocess_detections(given, [cut(boxes, 0)], [(SIDE, SIDE)])
        return found["boxes"], found["scores"], found["labels"]

    return run


def every_class(boxes, raw):
    scores = raw.sigmoid()
    rows, labels = (scores > 0.05).nonzero().unbind(1)
    keep = batched_nms(boxes[rows], scores[rows, labels], labels, 0.5)[:100]
    return boxes[rows][keep], scores[rows, labels][keep], labels[keep]


def with_masks(raw):
    """The best class of each box, and 32 mask coefficients, from channels that come first."""
    centres, scores, masks = raw[0].T.split([4, CLASSES, 32], 1)
    best, labels = scores.sigmoid().max(1, keepdim=True)
    rows = torch.cat([box_convert(centres, "cxcywh", "xyxy"), best, labels.float(), masks], 1)[
        best[:, 0] > 0.25
    ]
    return rows[nms(rows[:, :4] + rows[:, 5:6] * 7680, rows[:, 4], 0.7)[:300]]


@torch.jit.script_if_tracing
def each_image(raw):
    found = torch.zeros(raw.size(0), 100, 6)
    for image in range(raw.size(0)):
        rows = raw[image]
        rows = rows[rows[:, 4] > 0.25]
        best, labels = (rows[:, 5:] * rows[:, 4:5]).max(1, keepdim=True)
        rows = torch.cat([rows[:, :4], best, labels.float()], 1)
        keep = torch.ops.torchvision.nms(rows[:, :4] + rows[:, 5:6] * 4096, rows[:, 4], 0.45)
        rows = rows.index_select(0, keep.long()[:100])
        found[image] = torch.cat([rows, torch.zeros(100 - rows.size(0), 6)])
    return found


def heads():
    cells, names = [side * side for side in (80, 40, 20, 10, 5)], ["bbox_regression", "cls_logits"]
    background = logits(1, 8732, 91)
    background[..., 0] = 0
    yield "ssd", of_torchvision(detection.ssd300_vgg16, names), (anchors(8732), noise(1, 8732, 4), background)
    count, run = (
        9 * sum(cells),
        of_torchvision(detection.retinanet_resnet50_fpn, names, [9 * n for n in cells]),
    )
    yield "retinanet", run, (anchors(count), 0.2 * noise(1, count, 4), logits(1, count, 91))
    count, run = sum(cells), of_torchvision(detection.fcos_resnet50_fpn, [*names, "bbox_ctrness"], cells)
    yield "fcos", run, (anchors(count), noise(1, count, 4).abs(), logits(1, count, 91), noise(1, count, 1))
    yield "every_class", every_class, (anchors(8400), logits(1, 8400, CLASSES)[0])
    columns = box_convert(anchors(8400), "xyxy", "cxcywh")[None], logits(1, 8400, CLASSES), noise(1, 8400, 32)
    yield "with_masks", with_masks, (torch.cat(columns, 2).transpose(1, 2).contiguous(),)
    columns = (
        anchors(25200).expand(4, -1, -1),
        logits(4, 25200, 1).sigmoid(),
        noise(4, 25200, CLASSES).sigmoid(),
    )
    yield "each_image", each_image, (torch.cat(columns, 2),)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, function, inputs in heads():
        feed = {f"input_{index}": tensor.numpy() for index, tensor in enumerate(inputs)}
        batch = {"input_0": {0: "batch"}} if function is each_image else None
        options = {"input_names": list(feed), "dynamic_axes": batch, "opset_version": 17, "dynamo": False}
        torch.onnx.export(Head(function), inputs, folder / f"{name}.onnx", **options)
        np.savez(folder / f"{name}.npz", **feed)
