"""No output replaces a file that another model needs, and a model on disk loads at every moment."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from format_models import weighted
from onnx.numpy_helper import to_array

import xonnx
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.formats.io import weights_in
from xonnx.formats.onnx.reader import read_model
from xonnx.tools import opt, run

both_formats = pytest.mark.parametrize("suffix", [".onnx", ".mlir"])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, start):
    """The size of its weights follows from their first value, so a graph with another's weights shows."""
    xonnx.save(read_model(weighted(1024 + start, start)), path, external_data=True)


def start_in(module):
    weights = next(op.tensor.array for op in module.walk() if isinstance(op, ConstantOp))
    assert len(weights) == 1024 + weights[0]
    return weights[0]


def start_of(path):
    start = start_in(xonnx.load(path))
    if path.endswith(".onnx"):
        assert to_array(onnx.load(path).graph.initializer[0])[0] == start
    return start


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@both_formats
@pytest.mark.parametrize("keep", [os.rename, shutil.copy, os.link])
@pytest.mark.parametrize("backup", ["old{}", "m{}.bak"])
def test_a_backup_keeps_its_weights(suffix, keep, backup):
    save(f"m{suffix}", 1)
    keep(f"m{suffix}", backup.format(suffix))
    for start in (2, 3):
        save(f"m{suffix}", start)
        assert (start_of(backup.format(suffix)), start_of(f"m{suffix}")) == (1, start)
        assert files().keys() == {backup.format(suffix), f"m{suffix}", f"m{suffix}.data", f"m{suffix}.1.data"}


def test_an_input_of_any_name_keeps_the_weights_that_it_shares_with_the_output():
    save("m.onnx", 1)
    shutil.copy("m.onnx", "original")
    assert opt.run(["original", "--outputs", "p", "-O", "-o", "m.onnx"]) == 0
    assert len(onnx.load("original", format="protobuf").graph.initializer[1].raw_data) == 4100
    assert "m.onnx.1.data" in files()


@both_formats
def test_writing_again_leaves_the_usual_two_files(suffix):
    for start in (1, 2, 2):
        save(f"m{suffix}", start)
        assert (files().keys(), start_of(f"m{suffix}")) == ({f"m{suffix}", f"m{suffix}.data"}, start)
    os.remove(f"m{suffix}")
    save(f"m{suffix}", 2)
    assert files().keys() == {f"m{suffix}", f"m{suffix}.data"}
    xonnx.save(xonnx.load(f"m{suffix}"), f"m{suffix}", external_data=False)
    assert (files().keys(), start_of(f"m{suffix}")) == ({f"m{suffix}"}, 2)


def test_a_file_that_the_output_did_not_use_stays():
    Path("m.onnx.data").write_text("precious")
    for start in (1, 2):
        save("m.onnx", start)
    assert (files()["m.onnx.data"], start_of("m.onnx")) == (b"precious", 2)


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        (opt, "m.onnx -O -o w"),
        (opt, "m.onnx -o b --emit dot"),
        (opt, "m.onnx -o link"),
        (opt, "m.onnx -o out.onnx --report b"),
        (opt, "m.onnx -o m.onnx --remarks-json w"),
        (opt, "m.onnx -o out.onnx --report out.onnx.data"),
        (opt, "t.mlir -o t.mlir.data"),
        (opt, "t.mlir --split-input-file -o t.mlir.data"),
        (opt, "m.onnx --load rules.py -o rules.py"),
        (opt, "m.onnx --check-inputs in.npz -o in.npz"),
        (opt, "m.onnx --check-inputs in.npz --report in.npz"),
        (run, "m.onnx --inputs in.npz -o b"),
        (run, "m.onnx --inputs in.npz --load rules.py -o rules.py"),
    ],
)
def test_no_output_replaces_what_the_input_needs(tool, words, capsys):
    onnx.save(weighted(), "m.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    save("t.mlir", 0)
    os.symlink("w", "link")
    np.savez("in.npz", x=np.ones(1024, np.float32))
    Path("rules.py").write_text("import xonnx\nextension = xonnx.Extension()\n")
    before = files()
    assert tool.run(words.split()) == 1
    assert "would replace" in capsys.readouterr().err
    assert files() == before


def test_save_refuses_the_weights_of_a_loaded_model_while_it_needs_them():
    save("m.onnx", 1)
    copy = xonnx.load("m.onnx").clone()
    with pytest.raises(xonnx.XonnxError, match=r"would replace the weights of m\.onnx"):
        xonnx.save(copy, "m.onnx.data")
    os.remove("m.onnx")
    xonnx.save(copy, "m.onnx.data")
    assert start_of("m.onnx.data") == 1


@both_formats
def test_the_model_loads_after_each_rename_and_deletion(suffix, monkeypatch):
    """Each of these states is what a kill would leave."""
    save(f"m{suffix}", 1)
    seen = []
    for name, call in (("replace", os.replace), ("unlink", os.unlink)):

        def then_look(*paths, call=call):
            call(*paths)
            assert not any(path.endswith(".tmp") for path in weights_in_use(f"m{suffix}"))
            seen.append(start_of(f"m{suffix}"))

        monkeypatch.setattr(os, name, then_look)
    save(f"m{suffix}", 2)
    assert seen == [1, 2, 2, 2, 2, 2]


def weights_in_use(model):
    return [name for name in os.listdir() if name.encode() in Path(model).read_bytes()]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")], ids=repr)
@pytest.mark.parametrize(("fatal", "start"), [(0, 1), (1, 1), (2, 2), (3, 2)])
def test_a_failed_step_leaves_one_model_and_nothing_else(fault, fatal, start, monkeypatch):
    save("m.onnx", 1)
    replace, steps = os.replace, itertools.count()

    def failing(*paths):
        if next(steps) == fatal:
            raise fault
        replace(*paths)

    monkeypatch.setattr(os, "replace", failing)
    if start == 2 and isinstance(fault, OSError):
        save("m.onnx", 2)
    else:
        with pytest.raises((KeyboardInterrupt, xonnx.XonnxError)):
            save("m.onnx", 2)
    assert (start_of("m.onnx"), len(files())) == (start, 2)


def test_only_a_replacement_waits_for_the_disk(monkeypatch):
    events, replace = [], os.replace
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append("sync"))
    monkeypatch.setattr(os, "replace", lambda *paths: (events.append("rename"), replace(*paths)))
    save("m.onnx", 1)
    assert events == ["rename"] * 2
    save("m.onnx", 1)
    assert events[2:] == ["sync", "rename", "sync"] * 2


def test_threads_that_write_one_path_leave_one_model():
    with ThreadPoolExecutor(3) as pool:
        for _ in range(15):
            list(pool.map(save, ["m.onnx"] * 3, (1, 2, 3)))
            assert start_of("m.onnx") in (1, 2, 3)
            assert files().keys() == {"m.onnx", "m.onnx.data"}


def test_processes_that_write_one_path_never_show_a_reader_a_mixture():
    for start in (1, 2):
        save(f"{start}.onnx", start)
    save("m.onnx", 1)
    program = "import sys, xonnx\nfor _ in range(40): xonnx.save(xonnx.load(sys.argv[1]), 'm.onnx')"
    writers = [subprocess.Popen([sys.executable, "-c", program, f"{start}.onnx"]) for start in (1, 2)]
    while any(writer.poll() is None for writer in writers):
        assert start_in(xonnx.load("m.onnx")) in (1, 2)
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(files()) == 6


def test_a_model_that_is_replaced_while_it_is_read_is_read_again(monkeypatch):
    save("m.onnx", 1)
    map_file = weights_in.map_file

    def replace_first(path):
        monkeypatch.setattr(weights_in, "map_file", map_file)
        save("m.onnx", 2)
        return map_file(path)

    monkeypatch.setattr(weights_in, "map_file", replace_first)
    assert start_of("m.onnx") == 2


@both_formats
@pytest.mark.parametrize("name", ["a\\b", 'a"b', "é" * 80, "caf\udce9"], ids=ascii)
def test_any_name_is_read_back(name, suffix):
    for start in (1, 2):
        save(name + suffix, start)
    assert (start_of(name + suffix), len(files())) == (2, 2)


def test_a_link_is_written_through_only_if_the_weights_are_found_through_it():
    os.mkdir("store")
    save("store/m.onnx", 1)
    os.symlink("store/m.onnx", "m.onnx")
    with pytest.raises(xonnx.XonnxError, match="link into another folder"):
        save("m.onnx", 2)
    assert start_of("store/m.onnx") == 1
    os.symlink("store/m.onnx.data", "m.onnx.data")
    save("m.onnx", 2)
    assert (start_in(xonnx.load("m.onnx")), start_of("store/m.onnx")) == (2, 2)
