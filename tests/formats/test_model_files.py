"""Files that are no models, external data, and faults while writing."""

import errno
import os
import stat

import numpy as np
import onnx
import pytest
from format_models import weighted

from xonnx import XonnxError
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.formats.files import read_bytes, read_module, write_module
from xonnx.formats.io import weights_out
from xonnx.formats.io.atomic import replace_file
from xonnx.formats.onnx import wire
from xonnx.formats.onnx.reader import read_model
from xonnx.values.tensor import Tensor

MAPPED = 1 << 19  # elements, enough for the file to be mapped


def first_weights(path):
    return next(op.tensor.array for op in read_module(path).walk() if isinstance(op, ConstantOp))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b" \n", "holds no operations"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>", "HTML"),
        (b"PK\x03\x04\0\0", "zip archive"),
        (b"Entry not found", "text that starts with 'Entry not found'"),
        (b"\x08\x07\x0f", "no protobuf field"),
        (b"\x08\x07", "it has no graph"),
        (weighted().SerializeToString()[:5000], "truncated: it has 5000 bytes"),
        (b"// caf\xe9\nmodule {}", "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_models(data, message, tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(data)
    with pytest.raises(XonnxError, match=message) as raised:
        read_module(path)
    assert raised.value.place.startswith(str(path))


def test_paths_that_are_no_files(tmp_path):
    module = read_model(weighted())
    with pytest.raises(XonnxError, match="is a directory"):
        read_module(tmp_path)
    with pytest.raises(XonnxError, match="No such file"):
        read_module(tmp_path / "lost.onnx")
    with pytest.raises(XonnxError, match="Is a directory"):
        write_module(module, tmp_path)
    with pytest.raises(XonnxError, match="No such file"):
        write_module(module, tmp_path / "lost" / "m.onnx")


@pytest.mark.parametrize("suffix", [".onnx", ".mlir"])
@pytest.mark.parametrize("external", [False, True])
def test_the_output_may_be_the_mapped_input(suffix, external, tmp_path):
    path = tmp_path / f"m{suffix}"
    write_module(read_model(weighted(MAPPED)), path, external_data=external)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    module = read_module(path)
    for _ in range(2):
        write_module(module, path)
        assert {file.name: file.read_bytes() for file in tmp_path.iterdir()}.keys() == before.keys()
        assert np.array_equal(first_weights(path), np.arange(MAPPED))
    assert len(before) == 1 + external


def test_external_data_agrees_with_onnx_through_text(tmp_path):
    onnx.save(weighted(), str(tmp_path / "a.onnx"), save_as_external_data=True, location="weights")
    write_module(read_module(tmp_path / "a.onnx"), tmp_path / "b.mlir")
    assert 'external<v1, "b.mlir.data", 0>' in (tmp_path / "b.mlir").read_text()
    write_module(read_module(tmp_path / "b.mlir"), tmp_path / "c.onnx")
    assert (tmp_path / "c.onnx.data").stat().st_size == 8192
    loaded = onnx.load(str(tmp_path / "c.onnx")).graph.initializer
    assert [tensor.raw_data for tensor in loaded] == [
        tensor.raw_data for tensor in weighted().graph.initializer
    ]


def test_a_model_past_the_limit_of_protobuf_goes_external(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_MESSAGE_BYTES", 5000)
    write_module(read_model(weighted()), tmp_path / "m.onnx")
    assert (tmp_path / "m.onnx.data").exists()
    with pytest.raises(XonnxError, match="without external data"):
        write_module(read_model(weighted()), tmp_path / "m.onnx", external_data=False)


def test_a_large_splat_is_streamed(tmp_path):
    module, size = read_model(weighted()), (1 << 20) + 5
    constant = next(op for op in module.walk() if isinstance(op, ConstantOp))
    constant.parent.insert_op_before(ConstantOp.of(Tensor.splat(np.int16([3]), [size])), constant)
    write_module(module, tmp_path / "m.onnx")
    assert np.array_equal(first_weights(tmp_path / "m.onnx"), np.full(size, 3))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "lost"}, "'lost' is missing"),
        ({"location": "../secret"}, "outside the model's folder"),
        ({"location": "link"}, "outside the model's folder"),
        ({"location": "{outside}"}, "outside the model's folder"),
        ({"location": "pointer"}, "Git LFS pointer"),
        ({}, "names no file"),
        ({"location": "weights", "offset": "1"}, "ends at byte 4097"),
        ({"location": "weights", "offset": "-1"}, "not a count of bytes"),
        ({"location": "weights", "length": "8"}, "takes 4096 bytes, but 8 are stored"),
    ],
)
def test_bad_external_data(entries, message, tmp_path):
    (folder := tmp_path / "model").mkdir()
    for path in (tmp_path / "secret", folder / "weights"):
        path.write_bytes(bytes(4096))
    (folder / "link").symlink_to(tmp_path / "secret")
    (folder / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    model = weighted()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=value.format(outside=tmp_path / "secret"))
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(XonnxError, match=message):
        read_module(folder / "m.onnx")
    with pytest.raises(XonnxError, match=r"folder is not known|not a count"):
        read_bytes(model.SerializeToString(), "<stdin>")


def test_a_cache_that_links_model_and_weights_to_blobs(tmp_path):
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    write_module(read_model(weighted()), tmp_path / "blobs/m.onnx", external_data=True)
    for name in ("m.onnx", "m.onnx.data"):
        (tmp_path / "snapshot" / name).symlink_to(tmp_path / "blobs" / name)
    assert first_weights(tmp_path / "snapshot/m.onnx")[1] == 1


@pytest.mark.parametrize("external", [False, True])
def test_a_full_disk_leaves_the_earlier_output(external, tmp_path, monkeypatch):
    write_module(read_model(weighted()), tmp_path / "m.onnx", external_data=external)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    def fill_disk(file, data):
        file.write(data[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(weights_out, "write_bytes", fill_disk)
    with pytest.raises(XonnxError, match="No space left"):
        write_module(read_model(weighted(start=5)), tmp_path / "m.onnx", external_data=external)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_links_and_permissions_are_kept(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    with replace_file(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o640)


def test_devices_are_written_in_place(capfd):
    module = read_model(weighted())
    write_module(module, os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
    write_module(module, "/dev/stdout", format="mlir")
    assert '"onnx.Mul"' in capfd.readouterr().out
