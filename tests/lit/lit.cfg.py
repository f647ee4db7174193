import os
import sys
import tempfile

import lit.formats

config, parameters = globals()["config"], globals()["lit_config"].params
config.name = "xonnx"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(tempfile.gettempdir(), "xonnx-lit")
# `--param tools=FOLDER` tests other builds of the tools, such as the big-endian ones.
folders = [parameters.get("tools"), os.path.dirname(sys.executable), os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(filter(None, folders))
if "tools" not in parameters:
    config.available_features.add("ml_dtypes")
