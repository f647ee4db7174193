"""Runs tests on Debian's s390x Python under qemu-user: big_endian.py [--quick]

The emulator and that Python are unpacked into .venv/s390x, and nothing is installed on the host.
Afterwards .venv/s390x/bin has `python`, `xonnx-opt` and `xonnx-run`, all big-endian.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv" / "s390x"
GUEST, BIN = HOME / "guest", HOME / "bin"
HOST_BIN = Path(sys.executable).parent

GUEST_PACKAGES = ["python3", "python3-numpy", "python3-onnx", "python3-protobuf", "python3-hypothesis"]
# Pure Python, so the host's copies serve.
BORROWED = """xdsl xdsl-*.dist-info xonnx-*.dist-info immutabledict immutabledict-*.dist-info ordered_set
typing_extensions.py networkx flatbuffers tflite pytest _pytest py.py iniconfig packaging pluggy pygments""".split()
COMMANDS = {"xonnx-opt": "xonnx.tools.opt", "xonnx-run": "xonnx.tools.run", "xdsl-opt": "xdsl.tools.xdsl_opt"}

QUICK_TESTS = ["test_byte_order.py", "test_tflite_byte_order.py"]
TESTS = [
    *QUICK_TESTS,
    *(
        f"test_{name}.py"
        for name in "tensor onnx_format mlir_format model_files runtime tflite_files".split()
    ),
]
QUICK_LIT = ["dialects/byte_order.mlir"]


class Unavailable(Exception):
    pass


def ask(*command):
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise Unavailable(f"{command[0]} failed: {getattr(error, 'stderr', None) or error}".strip()) from None


def debian_source():
    """The host's own mirror and release, so that no address is written here."""
    listing = ask(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(COMPONENT) $(RELEASE) $(REPO_URI)"
    )
    for component, release, address in (
        line.split() for line in listing.splitlines() if len(line.split()) == 3
    ):
        if component == "main" and release.isalpha():
            return f"{address} {release} main"
    raise Unavailable("apt knows no Debian mirror")


def unpack(architecture, packages, target):
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        for folder in ("lists/partial", "archives/partial", "empty"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb [arch={architecture}] {debian_source()}\n")
        settings = {
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": ask("id", "--user", "--name").strip(),
            "Dir::Cache": state,
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "empty",
        }
        apt = ["apt-get", "--yes", *(f"--option={key}={value}" for key, value in settings.items())]
        ask(*apt, "update", "--error-on=any")
        ask(*apt, "install", "--download-only", *packages)
        target.mkdir(parents=True, exist_ok=True)
        for archive in state.glob("archives/*.deb"):
            ask("dpkg-deb", "--extract", archive, target)


def script(path, *words, environment=""):
    path.write_text(f'#!/bin/sh\n{environment}exec {shlex.join(map(str, words))} "$@"\n')
    path.chmod(0o755)


def set_up():
    shutil.rmtree(HOME, ignore_errors=True)
    unpack("s390x", GUEST_PACKAGES, GUEST)
    with tempfile.TemporaryDirectory() as name:
        unpack(ask("dpkg", "--print-architecture").strip(), ["qemu-user-static"], Path(name))
        BIN.mkdir()
        shutil.copy(Path(name, "usr/bin/qemu-s390x-static"), BIN / "qemu")
    # Unpacking runs no package's scripts, which would have made these links.
    libraries = GUEST / "usr/lib/s390x-linux-gnu"
    for library in (*libraries.glob("blas/*.so.3"), *libraries.glob("lapack/*.so.3")):
        (libraries / library.name).symlink_to(library)
    if not (GUEST / "lib").exists():
        (GUEST / "lib").symlink_to("usr/lib")
    site = HOME / "site"
    site.mkdir()
    (site / "xonnx").symlink_to(ROOT)
    for package in (
        path for pattern in BORROWED for path in Path(sysconfig.get_path("purelib")).glob(pattern)
    ):
        (site / package.name).symlink_to(package)
    paths = shlex.quote(f"{site}:{GUEST}/usr/lib/python3/dist-packages")
    environment = (
        f"unset PYTHONDONTWRITEBYTECODE\nexport PYTHONHOME={shlex.quote(str(GUEST))}/usr PYTHONPATH={paths}\n"
    )
    for name, module in COMMANDS.items():
        script(BIN / name, BIN / "python", "-P", "-m", module)
    # Last, as it marks the set-up as complete. With -0 it is sys.executable, so subprocesses are emulated too.
    script(
        BIN / "python",
        BIN / "qemu",
        "-L",
        GUEST,
        "-0",
        BIN / "python",
        GUEST / "usr/bin/python3",
        "-s",
        environment=environment,
    )


def writes_the_same_bytes():
    with tempfile.TemporaryDirectory() as name:
        source, outputs = Path(name, "demo.onnx"), []
        subprocess.run([HOST_BIN / "xonnx-opt", ROOT / "examples/demo.onnxtxt", "-o", source], check=True)
        for folder in (HOST_BIN, BIN):
            commands = ([folder / "xonnx-opt", source, "-O", f"--emit={kind}"] for kind in ("onnx", "mlir"))
            outputs.append(
                [subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout for command in commands]
            )
    print("Both hosts write", "the same bytes." if outputs[0] == outputs[1] else "DIFFERENT BYTES.")
    return outputs[0] == outputs[1]


def main(quick):
    try:
        if not (BIN / "python").exists():
            set_up()
        ask(BIN / "qemu", "--version")
    except Unavailable as cause:
        print(f"\n{'*' * 72}\nBIG-ENDIAN TESTS SKIPPED: {cause}\n{'*' * 72}\n", file=sys.stderr)
        return 0
    tests = [next(ROOT.glob(f"tests/**/{name}")) for name in (QUICK_TESTS if quick else TESTS)]
    cases = [f"tests/lit/{name}" for name in (QUICK_LIT if quick else [""])]
    commands = [
        [BIN / "python", "-c", "import sys; assert sys.byteorder == 'big'"],
        [BIN / "python", "-P", "-m", "pytest", "--quiet", "-p", "no:cacheprovider", *tests],
        [HOST_BIN / "lit", "--succinct", "--verbose", "--no-progress-bar", f"--param=tools={BIN}", *cases],
    ]
    environment = os.environ | {"XONNX_HOST_PYTHON": sys.executable}  # see host_peers.py
    passed = [subprocess.run(command, cwd=ROOT, env=environment).returncode == 0 for command in commands]
    return int(not (writes_the_same_bytes() and all(passed)))


if __name__ == "__main__":
    sys.exit(main("--quick" in sys.argv))
