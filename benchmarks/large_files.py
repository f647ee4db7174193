"""Times a model with large external data through `xonnx-opt -O`, beside `cp` of its files.

python benchmarks/large_files.py FOLDER --gigabytes 3
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from onnx import TensorProto, helper

SIDE = 2048  # of each square float matrix
PASS_THROUGH = """
import sys
from xonnx.tools.opt import run
sys.exit(run([sys.argv[1], "-O", "-q", "-o", *sys.argv[2:]]))
"""


def build(folder, gigabytes):
    block = os.urandom(4 * SIDE * SIDE)
    count, nodes, weights = round(gigabytes * 2**30 / len(block)), [], []
    with open(folder / "in.data", "wb") as file:
        for index in range(count):
            weight = TensorProto(name=f"w{index}", data_type=TensorProto.FLOAT, dims=[SIDE, SIDE])
            weight.data_location = TensorProto.EXTERNAL
            for key, value in (("location", "in.data"), ("offset", file.tell()), ("length", len(block))):
                weight.external_data.add(key=key, value=str(value))
            file.write(os.urandom(64) + block[64:])  # equal weights would be merged
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{index}", weight.name], [f"x{index + 1}"]))
    first, last = (helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, [1, SIDE]) for i in (0, count))
    model = helper.make_model(helper.make_graph(nodes, "chain", [first], [last], weights))
    (folder / "in.onnx").write_bytes(model.SerializeToString())


def measure(command):
    os.sync()
    time.sleep(3)  # so that each run starts as long after the last one's files were removed
    start, process = time.perf_counter(), subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="needs room for three times the model")
    parser.add_argument("--gigabytes", type=float, default=3)
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--target", choices=("onnx", "stablehlo"), default="onnx")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        folder = Path(name)
        build(folder, args.gigabytes)
        writing = [folder / ("out.onnx" if args.target == "onnx" else "out.mlir"), "--target", args.target]
        for _ in range(args.repeat):
            for label, command in (
                ("cp", ["cp", folder / "in.data", folder / "out.data"]),
                ("xonnx", [sys.executable, "-c", PASS_THROUGH, folder / "in.onnx", *writing]),
            ):
                seconds, megabytes = measure(command)
                print(f"{label:6} {seconds:6.2f} s {megabytes:6.0f} MB", flush=True)
                for output in folder.glob("out.*"):
                    output.unlink()


if __name__ == "__main__":
    main()
