"""The forms of onnxruntime's operators that our definitions understand. A node of another form is left alone.

These operators gain attributes and inputs without a new version, so an unknown one may change anything.
"""

from __future__ import annotations

from collections.abc import Callable

from .. import catalog
from ..registry import Form, Function

__all__ = ["FORMS", "MICROSOFT", "shape_rule"]

MICROSOFT = "com.microsoft."


def _form(
    inputs: str, outputs: int = 1, ints: str = "", floats: str = "", lists: str = "", strings: str = ""
) -> Form:
    """Names are separated by spaces. That of a required attribute ends in `!`."""
    typed = ((ints, int), (floats, float), (lists, tuple), (strings, str))
    names = {name: type_ for text, type_ in typed for name in text.split()}
    required = frozenset(name[:-1] for name in names if name.endswith("!"))
    return Form(inputs, outputs, {name.rstrip("!"): type_ for name, type_ in names.items()}, required)


_WINDOW = "dilations kernel_shape pads strides"
_MASKING = "mask_filter_value scale"
_ATTENTION = "num_heads! do_rotary past_present_share_buffer unidirectional"
_GROUPS = "activation channels_last groups"

FORMS = {
    ".LayerNormalization": _form("xx?", 3, "axis stash_type", "epsilon"),
    ".SimplifiedLayerNormalization": _form("xx", 2, "axis stash_type", "epsilon"),
} | {
    MICROSOFT + name: form
    for name, form in {
        "Attention": _form("xx?????", 2, f"{_ATTENTION} rotary_embedding_dim", _MASKING, "qkv_hidden_sizes"),
        "BiasAdd": _form("xxx"),
        "BiasGelu": _form("xx"),
        "BiasSoftmax": _form("xx", 1, "axis is_inner_broadcast"),
        "BiasSplitGelu": _form("xx"),
        "DequantizeLinear": _form("xx?", 1, "axis"),
        "DynamicQuantizeMatMul": _form("xxx??"),
        "EmbedLayerNormalization": _form("x?xx?xx??", 3, "mask_index_type", "epsilon"),
        "FastGelu": _form("x?"),
        "FusedConv": _form("xx??", 1, "group", "", f"{_WINDOW} activation_params", "activation auto_pad"),
        "FusedGemm": _form(
            "xx?",
            1,
            "transA transB",
            "activation_alpha activation_beta activation_gamma alpha beta",
            "",
            "activation",
        ),
        "FusedMatMul": _form("xx", 1, "transA transB transBatchA transBatchB", "alpha"),
        "GatherBlockQuantized": _form("xxx?", 1, "bits block_size gather_axis quantize_axis"),
        "Gelu": _form("x"),
        "GroupNorm": _form("xxx", 1, _GROUPS, "epsilon"),
        "GroupQueryAttention": _form(
            "x????xx?????",
            4,
            "num_heads! kv_num_heads! causal do_rotary local_window_size qk_output rotary_interleaved smooth_softmax",
            "scale softcap",
        ),
        "MatMulBnb4": _form("xxx", 1, "K! N! block_size quant_type training_mode transB"),
        "MatMulIntegerToFloat": _form("xxxx???"),
        "MatMulNBits": _form("xxx???", 1, "K! N! accuracy_level bits block_size weight_prepacked"),
        "MultiHeadAttention": _form("x?????????", 4, "num_heads! unidirectional", _MASKING),
        "NhwcConv": _form("xx?", 1, "group", "", _WINDOW, "auto_pad"),
        "QAttention": _form("xxxxx????", 2, _ATTENTION, _MASKING),
        "QGemm": _form("xxxxxx???", 1, "transA transB", "alpha"),
        "QLinearAdd": _form("xx?xx?x?"),
        "QLinearAveragePool": _form(
            "xx?x?",
            1,
            "ceil_mode channels_last count_include_pad",
            "",
            "kernel_shape! pads strides",
            "auto_pad",
        ),
        "QLinearConcat": _form("xxxxx*", 1, "axis!"),
        "QLinearConv": _form("xxxxxxxx?", 1, "channels_last group", "", _WINDOW, "auto_pad"),
        "QLinearGlobalAveragePool": _form("xxxxx", 1, "channels_last"),
        "QLinearLeakyRelu": _form("xx?x?", 1, "", "alpha"),
        "QLinearMul": _form("xx?xx?x?"),
        "QLinearSigmoid": _form("xx?x?"),
        "QLinearSoftmax": _form("xx?xx", 1, "axis opset"),
        "QuantizeLinear": _form("xx?", 1, "axis"),
        "QuickGelu": _form("x", 1, "", "alpha"),
        "RotaryEmbedding": _form(
            "xxxx", 1, "interleaved is_packed_batching num_heads rotary_embedding_dim", "scale"
        ),
        "SkipGroupNorm": _form("xxxx?", 2, _GROUPS, "epsilon"),
        "SkipLayerNormalization": _form("xxx??", 4, "", "epsilon"),
        "SkipSimplifiedLayerNormalization": _form("xxx?", 4, "", "epsilon"),
        "TransposeMatMul": _form("xx", 1, "transA transB", "alpha"),
    }.items()
}


def shape_rule(*kinds: str) -> Callable[[Function], Function]:
    """Registers a shape rule for nodes of these operators' forms."""

    def register(function: Function) -> Function:
        for kind in kinds:
            catalog.shape_rule(kind, form=FORMS[kind])(function)
        return function

    return register
