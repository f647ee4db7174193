"""Running a detection model in onnxruntime, and comparing what comes out."""

import numpy as np
import onnxruntime


def runner(proto):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(proto.SerializeToString(), settings)
    return lambda *arrays: session.run(None, {i.name: a for i, a in zip(session.get_inputs(), arrays)})


def assert_same(got, wanted):
    for ours, theirs in zip(got, wanted, strict=True):
        if isinstance(theirs, list):
            assert_same(ours, theirs)
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)


def operators(module):
    return [op.kind for op in module.walk() if getattr(op, "kind", "Constant") not in ("Constant", "Return")]
