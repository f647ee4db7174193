"""xonnx-opt and xonnx-run, as their users meet them."""

import json
import os
import pty
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from models_in_text import OPT, ROOT, SHAPE_CHAIN, kinds, model, opt_process, saved, sizes

import xonnx
from xonnx.tools import opt, run

MARKUP = '<img src=x onerror="document.title=`owned`"><script>document.title="owned"</script>\\'


@pytest.fixture
def source(tmp_path):
    return saved(tmp_path, SHAPE_CHAIN)


def test_output_may_replace_the_input(source):
    assert opt.run([source, "-O", "-o", source]) == 0
    assert kinds(onnx.load(source)) == ["Relu", "Reshape", "Exp"]


def test_pipes_carry_both_formats(source):
    with open(source, "rb") as file:
        text = opt_process("-O", stdin=file).stdout
    assert b'"onnx.Reshape"' in text
    assert kinds(onnx.load_from_string(opt_process("-", "--emit=onnx", input=text).stdout)) == [
        "Relu",
        "Reshape",
        "Exp",
    ]


def test_output_is_the_same_under_any_hash_seed():
    runs = [
        opt_process(
            ROOT / "examples/demo.onnxtxt", "-O", "--emit=onnx", env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0].stdout == runs[1].stdout != b""


def test_a_closed_pipe_is_quiet(source):
    process = subprocess.Popen([*OPT, source], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 141


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--frobnicate"], 2, "unrecognized arguments"),
        (["--onnx-hybrid-transform=speed=true"], 2, "no option 'speed'"),
        (["--onnx-hybrid-transform=decomposition=maybe"], 2, "true or false"),
        (["--input-shape", "x:1,2.5,6"], 2, "'2.5' is no size"),
        (["--dim", "batch"], 2, "batch=1"),
        (["--dim", "bach=1"], 1, "no input size named 'bach'"),
        (["-p", "no-such-pass"], 1, "no-such-pass"),
        (["--load", "missing.py"], 1, "missing.py: error: there is no such file"),
        (["-p", "mlir-opt{executable=no-such-program}"], 1, "the pass mlir-opt failed"),
        (["--report", "missing/r.html"], 1, "missing/r.html: error: cannot write the file: its folder"),
        (["-o", "out.tflite", "--target", "onnx"], 1, "the target onnx cannot be written as .tflite"),
        (["--remarks-json", "."], 1, "it is a directory"),
        (["--split-input-file", "--summary"], 2, "cannot go with --split-input-file"),
        (["-O", "--check-inputs", "missing.npz"], 1, "missing.npz: error: cannot read"),
    ],
)
def test_a_wrong_command_line_is_explained(source, tmp_path, capsys, words, status, message):
    assert opt.run([source, "-o", str(tmp_path / "out.onnx"), *words]) == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    ("tool", "words", "message"),
    [
        (opt, "IN --report IN", "--report would replace the input"),
        (opt, "IN -o OUT --remarks-json OUT", "--remarks-json would replace the output"),
        (opt, "IN --report OUT --remarks-json OUT", "would replace the file of --report"),
        (run, "IN -o IN", "-o would replace the model"),
    ],
)
def test_no_file_is_lost_to_another(source, tmp_path, capsys, tool, words, message):
    paths, before = {"IN": source, "OUT": str(tmp_path / "out")}, onnx.load(source)
    assert tool.run([paths.get(word, word) for word in words.split()]) == 1
    assert message in capsys.readouterr().err
    assert onnx.load(source) == before and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\ndef f(:", "mine.py:2: error: SyntaxError"),
        ("raise SystemExit(0)", "mine.py: error: the file exits"),
    ],
)
def test_a_broken_extension_is_explained(source, tmp_path, capsys, code, message):
    (tmp_path / "mine.py").write_text(code)
    assert opt.run([source, "--load", str(tmp_path / "mine.py")]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "body",
    [
        "arith.addf %x, %x : tensor<2xf32>",
        '"onnx.Gelu"(%x) {approximate = "no"} : (tensor<2xf32>) -> tensor<2xf32>',
    ],
)
def test_a_check_never_names_its_own_files(tmp_path, capsys, body):
    path = tmp_path / "in.mlir"
    path.write_text(
        f"func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {{ %y = {body}\nfunc.return %y : tensor<2xf32> }}"
    )
    assert opt.run([str(path), "--check"]) == 1
    shown = capsys.readouterr().err
    assert "in.mlir: error: cannot check" in shown and "model.onnx" not in shown


@pytest.mark.parametrize(("tool", "flags", "role"), [(opt, ["-O"], "shape_rule"), (run, [], "kernel")])
def test_a_crash_in_a_loaded_operator_names_its_line(tmp_path, capsys, tool, flags, role):
    path = saved(tmp_path, "() => (float y) { c = Constant<value = float {1}>() y = Exp(c) }")
    (tmp_path / "mine.py").write_text(
        f"import xonnx\ne = xonnx.Extension()\n@e.{role}('Exp')\ndef exp(x): return x.nope\n"
    )
    assert tool.run([path, *flags, "--load", str(tmp_path / "mine.py")]) == 1
    assert "mine.py:4: error: AttributeError" in capsys.readouterr().err


def test_shapes_may_be_spelt_as_in_other_tools(source):
    assert opt.run([source, "-input-shape", "x:2x5x6", "-O", "-o", source]) == 0
    assert sizes(onnx.load(source).graph.output[0]) == [2, 5, 3, 2]


def test_a_failed_check_writes_nothing(source, tmp_path, capsys):
    rule = tmp_path / "rule.py"
    rule.write_text(
        "import xonnx\ne = xonnx.Extension()\n@e.rewrite('Exp')\ndef drop(op, graph): return op.operands[0]\n"
    )
    assert opt.run([source, "-O", "--load", str(rule), "--check", "-o", str(tmp_path / "out.onnx")]) == 1
    assert "--skip drop" in capsys.readouterr().err
    assert not (tmp_path / "out.onnx").exists()


def test_an_entry_point_adds_rules(source, tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        "[xonnx.extensions]\nmine = custom_fusion:extension\n"
    )
    shutil.copy(ROOT / "examples/custom_fusion.py", tmp_path)
    assert (
        b"fuse_squared_relu"
        in opt_process("--list-rules", env=os.environ | {"PYTHONPATH": str(tmp_path)}).stdout
    )


def test_remarks_are_filtered_and_written_as_json(source, tmp_path, capsys):
    out = ["-o", str(tmp_path / "out.onnx")]
    assert opt.run([source, "-O", "--remarks=missed", *out]) == 0
    assert "applied" not in capsys.readouterr().err
    assert (
        opt.run([source, "-O", "--remarks=applied,make_*", "--remarks-json", str(tmp_path / "r.json"), *out])
        == 0
    )
    remarks = json.loads((tmp_path / "r.json").read_text())
    assert [(r["kind"], r["rule"]) for r in remarks] == [("applied", "make_reshape_target_constant")]


def test_each_step_can_be_seen(source, capfd):
    passes = ["--shape-inference", "--shape-inference", "--canonicalize"]
    for flag, dumps in (("all", 3), ("change", 2), ("rewrite", 1)):
        assert opt.run([source, *passes, f"--print-ir-after-{flag}", "--timing", "--stats"]) == 0
        shown = capfd.readouterr().err
        assert shown.count("// IR after") == dumps
        assert "onnx-canonicalize" in shown and "visits" in shown


def test_rewrites_can_be_limited(source):
    assert opt.run([source, "-O", "--max-rewrites", "0", "-o", source]) == 0
    assert "Shape" in kinds(onnx.load(source))


def test_only_a_terminal_gets_the_table(source):
    assert opt_process(source, "-O", "-o", f"{source}.2").stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run([*OPT, source, "-O", "-o", source], stderr=theirs, check=True)
    assert ["nodes", "5", "3"] in [line.split() for line in os.read(ours, 4096).decode().splitlines()]


def hostile(folder):
    proto = model(
        """(float[n] x, bool c) => (int64[1, ?] y) { t = Identity(x)
        u = If(c) <then_branch = a () => (p) { p = Exp(t) }, else_branch = b () => (q) { q = Neg(t) }>
        y = NonZero(u) }"""
    )
    for node in proto.graph.node:
        node.name = MARKUP + node.op_type
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = MARKUP
    onnx.save(proto, folder / "hostile.onnx")
    return str(folder / "hostile.onnx")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_shows_markup_as_text(tmp_path):
    page = tmp_path / "report.html"
    assert opt.run([hostile(tmp_path), "-O", "-o", str(tmp_path / "out.onnx"), "--report", str(page)]) == 0
    flags = """headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync dump-dom""".split()
    flags += ["no-sandbox"] * (os.geteuid() == 0) + [f"user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *(f"--{flag}" for flag in flags), page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<title>hostile.onnx: xonnx report</title>" in shown
    assert "<img" not in shown and "<script" not in shown
    for text in (
        "&lt;script&gt;",
        "drop_identity",
        "it depends on the values of its inputs",
        'class="bar after"',
    ):
        assert text in shown


def test_the_drawing_has_clusters_and_shapes(tmp_path):
    drawing = tmp_path / "graph.dot"
    assert opt.run([hostile(tmp_path), "-o", str(drawing)]) == 0
    text = drawing.read_text()
    assert text.count("subgraph cluster_") == 2 and 'label="i64[1, s' in text
    if shutil.which("dot"):
        picture = subprocess.run(["dot", "-Tsvg", drawing], capture_output=True, text=True, check=True).stdout
        assert "&lt;img" in picture and "<img" not in picture


def test_run_reads_and_writes_arrays(source, tmp_path):
    x = np.arange(12, dtype="f4").reshape(1, 2, 6) / 12
    np.savez(tmp_path / "in.npz", x=x)
    assert run.run([source, "--inputs", str(tmp_path / "in.npz"), "-o", str(tmp_path / "out.npz")]) == 0
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["y"], np.exp(x).reshape(1, 2, 3, 2))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"z": np.zeros((1, 2, 6), "f4")}, "no input 'z'"),
        ({}, "input 'x' (f32[batch, length, 6]) is missing"),
        ({"x": np.zeros((1, 2, 6))}, "is f64[1, 2, 6], but the model takes f32[batch, length, 6]"),
        ({"x": np.zeros((1, 2, 5), "f4")}, "is f32[1, 2, 5]"),
        ({"x": np.array([{}], object)}, "Python objects"),
        (None, "no .npz archive"),
    ],
)
def test_run_explains_wrong_arrays(source, tmp_path, capsys, arrays, message):
    path = tmp_path / "in.npz"
    path.write_text("1,2,3") if arrays is None else np.savez(path, **arrays)
    assert run.run([source, "--inputs", str(path), "-o", str(tmp_path / "out.npz")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize(("name", "message"), [("../y", "no safe entry"), ("s.0", "two outputs")])
def test_run_refuses_a_name_that_an_archive_cannot_hold(tmp_path, capsys, name, message):
    proto = model(
        "() => (float y, seq(float) s) { c = Constant<value = float {1}>() s = SequenceConstruct(c) y = Neg(c) }"
    )
    proto.graph.node[-1].output[0] = proto.graph.output[0].name = name
    onnx.save(proto, tmp_path / "in.onnx")
    assert run.run([str(tmp_path / "in.onnx"), "-o", str(tmp_path / "out.npz")]) == 1
    assert message in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["in.onnx"]


def test_run_does_not_replace_its_inputs(source, tmp_path, capsys):
    path = str(tmp_path / "in.npz")
    np.savez(path, x=np.zeros((1, 2, 6), "f4"))
    assert run.run([source, "--inputs", path, "-o", path]) == 1
    assert "-o would replace the inputs" in capsys.readouterr().err
    assert list(np.load(path)) == ["x"]


LOAD_DIALECT = ["--load", str(ROOT / "examples/foreign_dialect.py")]


def test_a_loaded_dialect_does_not_change_how_a_pipe_is_read(source):
    with open(source, "rb") as file:
        assert b"onnx.Reshape" in opt_process("/dev/stdin", *LOAD_DIALECT, input=file.read()).stdout


def test_a_loaded_dialect_does_not_excuse_a_file_without_operations(tmp_path, capsys):
    (tmp_path / "empty.mlir").write_text("// nothing\n")
    assert opt.run([str(tmp_path / "empty.mlir"), *LOAD_DIALECT]) == 1
    assert "the file holds no operations" in capsys.readouterr().err


def test_run_does_not_ignore_an_output_file(source, capsys):
    assert run.run([source, "--emit=python", "-o", "program.py"]) == 2
    assert "takes no -o" in capsys.readouterr().err


def test_version(capsys):
    assert opt.run(["--version"]) == 0
    assert capsys.readouterr().out == f"xonnx-opt {xonnx.__version__}\n"


def test_closed_streams_are_no_fault(source):
    assert (
        subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *OPT, source, "-O", "-o", source]).returncode
        == 0
    )
    assert kinds(onnx.load(source)) == ["Relu", "Reshape", "Exp"]


def test_an_output_without_its_flag_gets_the_right_command(source):
    done = opt_process(source, "out.onnx")
    assert done.returncode == 2
    assert f"xonnx-opt {source} -O -o out.onnx".encode() in done.stderr


def test_a_copy_says_that_nothing_was_optimised(source, tmp_path):
    assert b"-O was not given" in opt_process(source, "-o", tmp_path / "out.onnx").stderr
    assert opt_process(source, "-O", "-o", tmp_path / "out.onnx").stderr == b""


def test_the_summary_alone_prints_no_model(source):
    done = opt_process(source, "-O", "--summary")
    assert done.stdout == b""
    assert b"Reshape" in done.stderr


def test_targets_are_listed_with_their_suffixes(capsys):
    assert opt.run(["--list-targets"]) == 0
    listed = dict(line.split("  ")[:2] for line in capsys.readouterr().out.splitlines())
    assert {"onnx", "onnxruntime", "python", "mlir"} <= listed.keys()
    assert listed["python"] == "[.py]"


@pytest.mark.parametrize("suffix", [".onnx", ".mlir", ".py", ".dot"])
def test_the_library_and_the_tool_write_the_same(source, tmp_path, suffix):
    by_tool, by_library = (tmp_path / f"{name}{suffix}" for name in ("tool", "library"))
    assert opt.run([source, "-O", "-o", str(by_tool)]) == 0
    xonnx.save(xonnx.optimize(xonnx.load(source)), by_library)
    assert by_library.read_bytes() == by_tool.read_bytes()


def test_elided_text_never_replaces_its_input(tmp_path):
    path = tmp_path / "m.mlir"
    path.write_text(text := "%0 = onnx.Constant dense<[1, 2, 3]> : tensor<3xi8>")
    assert opt.run([str(path), "--mlir-elide-elementsattrs-if-larger=1", "-o", str(path)]) == 1
    assert path.read_text() == text


def test_an_expected_error_never_empties_the_input(tmp_path):
    path = tmp_path / "m.mlir"
    path.write_text(text := "// expected-error @+1 {{not registered}}\nbad\n")
    assert opt.run([str(path), "--verify-diagnostics"]) == 0
    assert opt.run([str(path), "--verify-diagnostics", "-o", str(path)]) == 1
    assert path.read_text() == text


def test_an_unregistered_operation_is_refused_by_its_own_name(tmp_path, capsys):
    path = tmp_path / "m.mlir"
    path.write_text('func.func @main_graph() { "foo.bar"() : () -> ()\n return }')
    assert opt.run([str(path), "--allow-unregistered-dialect", "-o", str(tmp_path / "m.onnx")]) == 1
    assert "foo.bar: ONNX has no such operator" in capsys.readouterr().err
