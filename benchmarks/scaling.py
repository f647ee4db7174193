"""Times `xonnx-opt -O` on 10,000 and 100,000 nodes, with its peak memory, beside onnxsim on the smaller."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

STAGE_NODES = 8


def build(path, nodes):
    """Each stage's shapes are known only once the stage before has been simplified."""
    import onnx.parser

    stages = "\n".join(
        f"""s{n} = Shape(x{n}) b{n} = Gather(s{n}, first) w{n} = Gather(s{n}, last)
        t{n} = Concat<axis=0>(b{n}, w{n}, rest)
        r{n} = Reshape(x{n}, t{n}) m{n} = Softmax(r{n}) i{n} = Identity(m{n}) x{n + 1} = Add(i{n}, bias)"""
        for n in range(nodes // STAGE_NODES)
    )
    text = f"""<ir_version: 9, opset_import: ["" : 18]>
    chain (float[batch, 4, 6] x0) => (float[batch, ?, ?] x{nodes // STAGE_NODES})
    <int64[1] first = {{0}}, int64[1] last = {{2}}, int64[1] rest = {{-1}}, float bias = {{0.5}}> {{ {stages} }}"""
    onnx.save(onnx.parser.parse_model(text), path)


def cost(*command):
    """The least processor seconds of two runs, and the peak megabytes."""
    runs = []
    for _ in range(2):
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status:
            sys.exit(f"{command[0]} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def main():
    tool, times = Path(sys.executable).with_name("xonnx-opt"), []
    peer = (
        "import sys, onnx, onnxsim; onnx.save(onnxsim.simplify(sys.argv[1], certify=False)[0], sys.argv[2])"
    )
    with tempfile.TemporaryDirectory() as folder:
        source, target = f"{folder}/in.onnx", f"{folder}/out.onnx"
        for nodes in (10_000, 100_000):
            # In a process of its own, as a child's peak memory starts at its parent's.
            subprocess.run([sys.executable, __file__, source, str(nodes)], check=True)
            seconds, megabytes = cost(tool, source, "-O", "-q", "-o", target)
            times.append(seconds)
            print(f"xonnx, {nodes} nodes: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
            if nodes == 10_000:
                print(
                    "onnxsim, {} nodes: {:.2f} s, {:.0f} MB".format(
                        nodes, *cost(sys.executable, "-c", peer, source, target)
                    )
                )
    print(f"Ten times the nodes take {times[1] / times[0]:.1f} times as long.")


if __name__ == "__main__":
    build(sys.argv[1], int(sys.argv[2])) if len(sys.argv) == 3 else main()
