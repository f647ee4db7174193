"""onnxruntime and LiteRT as plain functions, for the detection tests and benchmarks."""

import numpy as np


def _session(nodes, inputs, outputs, constants):
    import onnxruntime
    from onnx import helper, numpy_helper

    graph = helper.make_graph(
        [helper.make_node(kind, given.split(), made.split(), **more) for made, kind, given, more in nodes],
        "peer",
        [helper.make_tensor_value_info(name, 1, [None] * 3) for name in inputs],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda *arrays: session.run(None, dict(zip(inputs, arrays)))


def _limits(limit, iou, score):
    limits = {"limit": np.int64([limit]), "iou": np.float32([iou])}
    return limits if score is None else {**limits, "score": np.float32([score])}


def onnxruntime_nms(limit, iou, score=None, centered=False):
    limits = _limits(limit, iou, score)
    node = (
        "rows",
        "NonMaxSuppression",
        " ".join(["boxes scores", *limits]),
        {"center_point_box": int(centered)},
    )
    run = _session([node], ["boxes", "scores"], ["rows"], limits)
    return lambda boxes, scores: run(boxes, scores)[0]


def onnxruntime_postprocess(anchors, scales, total, per_class, iou, score, background):
    """One image's decode, per-class NMS and top-k in standard operators. Gives boxes, classes and scores."""
    nodes = [
        ("scaled", "Div", "encodings scales", {}),
        ("shift growth", "Split", "scaled", {"axis": 2}),
        ("moved", "Mul", "shift sizes", {}),
        ("middle", "Add", "moved centers", {}),
        ("factor", "Exp", "growth", {}),
        ("size", "Mul", "factor sizes", {}),
        ("half", "Mul", "size one_half", {}),
        ("low", "Sub", "middle half", {}),
        ("high", "Add", "middle half", {}),
        ("corners", "Concat", "low high", {"axis": 2}),
        ("classes", "Slice", "scores first end two", {})
        if background
        else ("classes", "Identity", "scores", {}),
        ("by_class", "Transpose", "classes", {"perm": [0, 2, 1]}),
        ("rows", "NonMaxSuppression", "corners by_class limit iou score", {}),
        ("kept", "GatherND", "by_class rows", {}),
        ("found", "Shape", "kept", {}),
        ("count", "Min", "found total", {}),
        ("best order", "TopK", "kept count", {}),
        ("best_rows", "Gather", "rows order", {}),
        ("labels", "Gather", "best_rows label_column", {"axis": 1}),
        ("places", "Gather", "best_rows place_columns", {"axis": 1}),
        ("boxes", "GatherND", "corners places", {}),
    ]
    constants = {
        **_limits(per_class, iou, score),
        "scales": np.float32(scales),
        "centers": anchors[:, :2],
        "sizes": anchors[:, 2:],
        "one_half": np.float32(0.5),
        "first": np.int64([1]),
        "end": np.int64([2**31]),
        "two": np.int64([2]),
        "total": np.int64([total]),
        "label_column": np.int64(1),
        "place_columns": np.int64([0, 2]),
    }
    return _session(nodes, ["encodings", "scores"], ["boxes", "labels", "best"], constants)


def _interpreter(code, inputs, output_types, custom_options=None, quantization=()):
    """A model of one operator. Setting the inputs is left out of the function returned."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    graph, operator, model = schema.SubGraphT(), schema.OperatorT(), schema.ModelT()
    graph.tensors = []
    for dtype, shape in [*((a.dtype, a.shape) for a in inputs), *((np.dtype(t), ()) for t in output_types)]:
        tensor = schema.TensorT()
        tensor.type, tensor.shape = getattr(schema.TensorType, dtype.name.upper()), list(shape)
        graph.tensors.append(tensor)
    for tensor, pair in zip(graph.tensors, quantization):
        if pair:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [pair[0]], [pair[1]]
    graph.inputs = operator.inputs = list(range(len(inputs)))
    graph.outputs = operator.outputs = list(range(len(inputs), len(graph.tensors)))
    opcode = schema.OperatorCodeT()
    if custom_options is None:
        opcode.builtinCode = opcode.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, code)
    else:
        opcode.builtinCode = opcode.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
        opcode.customCode, operator.customOptions = code, list(custom_options)
    graph.operators = [operator]
    model.version, model.operatorCodes, model.subgraphs = 3, [opcode], [graph]
    model.buffers = [schema.BufferT()]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    interpreter = Interpreter(
        model_content=bytes(builder.Output()),
        num_threads=1,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=False,
    )
    interpreter.allocate_tensors()
    for index, array in enumerate(inputs):
        interpreter.set_tensor(index, array)

    def run():
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in graph.outputs]

    return run


def litert_postprocess(encodings, scores, anchors, total, iou, score, scales, quantization=(), **options):
    from flatbuffers import flexbuffers

    options |= {"max_detections": total, "nms_iou_threshold": float(iou), "nms_score_threshold": float(score)}
    options |= {f"{axis}_scale": float(scale) for axis, scale in zip("yxhw", scales)}
    options.setdefault("max_classes_per_detection", 1)
    inputs, packed = [encodings, scores, anchors], flexbuffers.Dumps(options)
    return _interpreter("TFLite_Detection_PostProcess", inputs, ["float32"] * 4, packed, quantization)


def litert_nms(boxes, scores, limit, iou, score, sigma):
    """Indices, scores and count."""
    inputs = [
        boxes,
        scores,
        np.array(limit, np.int32),
        *(np.array(x, np.float32) for x in (iou, score, sigma)),
    ]
    return _interpreter("NON_MAX_SUPPRESSION_V5", inputs, ["int32", "float32", "int32"])()
