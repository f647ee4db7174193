"""The built-in operators. A family's module is imported when a model first needs it."""

from .registry import Registry

# The most used come first. All definitions of one operator are in one module.
FAMILIES = (
    ".arithmetic",
    ".sizes",
    ".reshape",
    ".layout",
    ".gather",
    ".casts",
    ".slicing",
    ".matmul",
    ".activations",
    ".logic",
    ".generators",
    ".reductions",
    ".softmax",
    ".normalization",
    ".convolution",
    ".pooling",
    ".resize",
    ".padding",
    ".scatter",
    ".selection",
    ".cumulative",
    ".shuffles",
    ".randomness",
    ".quantization",
    ".sequences",
    ".linear_algebra",
    ".detection.onnx_nms",
    ".detection.operators",
    ".recurrent",
    ".roi_pooling",
    ".attention",
    ".sampling",
    ".convolution_variants",
    ".linear_attention",
    ".spectra",
    ".losses",
    ".image_decoding",
    ".strings",
    ".packing",
    ".ml.features",
    ".ml.models",
    ".training",
    ".microsoft.layers",
    ".microsoft.attention",
    ".microsoft.quantized",
)  # fmt: skip

OPERATORS = Registry(modules=FAMILIES)
shape_rule = OPERATORS.shape_rule
kernel = OPERATORS.kernel
declare = OPERATORS.declare
add_trait = OPERATORS.add_trait
