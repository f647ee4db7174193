"""One description of all that was asked for, and the one function that does it.

The tools, the public functions, the ONNX backend and the xDSL plug-in only build a `Job`, so they cannot differ.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx.functions import main_function
from ..dialects.onnx.opsets import stated_opsets, unknown_opsets
from ..driver.greedy import FOLD, MERGE
from ..formats.io.atomic import replace_file
from ..formats.io.weights_users import refuse_to_replace_weights
from ..passes.conversions.request import Conversions
from ..passes.detection.dummies import dummy_report
from ..passes.detection.outcome import outcomes, require_fusion, suppressions
from ..passes.edits import signatures
from ..passes.edits.interface import InterfaceEdits, freeze_initializers
from ..passes.framework.legalization import legalize
from ..passes.framework.options import CANONICALIZATION, DETECTION, PADDING, Options
from ..passes.framework.passes import OnnxPass
from ..passes.framework.target import Format, Output, Target
from ..passes.framework.transform import transform
from ..targets.catalog import all_rules, all_targets
from ..values.errors import InputError, InvalidModelError, XonnxError, nearest
from .extensions import context_with

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.passes import ModulePass

    from ..passes.edits.postprocess_options import Attachment


class CheckRequest(NamedTuple):
    """`--check` and its settings. Without `feeds`, inputs are made up."""

    feeds: Sequence[dict[str, Any]] = ()
    tolerance: float | None = None
    op_libraries: Sequence[str] = ()

    @property
    def is_given(self) -> bool:
        """Any setting asks for the check."""
        return bool(self.feeds or self.op_libraries) or self.tolerance is not None


class Listener:
    """Hears how a job goes. This one passes warnings on to Python's, and is silent otherwise."""

    on_terminal = False

    def stage(self, name: str, module: ModuleOp | None = None) -> AbstractContextManager[None]:
        return nullcontext()

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=4)

    def checked(self, summary: str) -> None:
        pass

    def fused(self, outcome: str) -> None:
        """What became of one NMS. Only a listener `on_terminal` is told."""


@dataclass(frozen=True)
class Job:
    """`options.target` is where the model goes. `format` is that of the output, if it is not the target's first."""

    options: Options
    passes: Sequence[ModulePass] = ()
    edits: InterfaceEdits = field(default_factory=InterfaceEdits)
    conversions: Conversions = field(default_factory=Conversions)
    require_fusion: bool = False
    check: CheckRequest | None = None
    format: Format | None = None
    output: Output = field(default_factory=Output)
    listener: Listener = field(default_factory=Listener)
    signature: str | None = None
    attachment: Attachment | None = None
    input_values: Mapping[str, Any] = field(default_factory=dict)


def run(job: Job, module: ModuleOp, source: str | bytes | ModelProto | None = None) -> None:
    """Edits, optimises, legalises and checks `module`, in place. `source` is the model as the user gave it."""
    options = job.options
    _check_rule_names(options)
    if options.extensions:
        from ..passes.framework.audit.spelling import check_spelling

        check_spelling(options.extensions)
    if options.max_rewrites is not None:  # the driver counts in the report, which may have been used before
        options = replace(options, max_rewrites=options.report.rewrites + options.max_rewrites)
    for warning in unknown_opsets(module) if job.passes else ():
        job.listener.warn(warning)
    said: list[str] = []
    job = _edited(job, module, options, said.append)
    for warning in said:
        job.listener.warn(warning)
    if job.check is None:
        return _rewrite(job, module, options)
    from ..verify.result.bisection import run_checked
    from .check import check_for

    def pipeline(subject: ModuleOp, options: Options) -> None:
        _rewrite(job if subject is module else replace(job, listener=Listener()), subject, options)

    job.listener.checked(run_checked(module, pipeline, options, check_for(job, source, module)))


def _edited(job: Job, module: ModuleOp, options: Options, warn: Callable[[str], None]) -> Job:
    """In the job that it returns, input values are tensors and the batch is found."""
    target = options.target
    if target.reread is not None and (better := target.reread(module)) is not None:
        module.body.erase_block(0, safe_erase=False)
        better.body.move_blocks(module.body)
        module.attributes |= better.attributes
    if job.signature is not None:
        signatures.pick_signature(module, job.signature)
    elif signatures.has_several_signatures(module):
        signatures.settle_signatures(module, target.has_signatures, warn)
    if not target.has_optional_inputs:  # a file with signatures has variables for the state
        freeze_initializers(
            main_function(module), unless=signatures.VARIABLE if target.has_signatures else ""
        )
    edits, conversions, values = job.edits, job.conversions, {}
    if edits.frees_sizes:
        from ..passes.conversions.batch.baked_sizes import batch_to_free

        edits, axes = batch_to_free(module, edits, options, conversions.dynamic_batch)
        conversions = conversions._replace(batch_axes=axes)
    elif edits.input_shapes and stated_opsets(module) is not None:
        from ..passes.conversions.batch.baked_sizes import prepare_other_batch

        prepare_other_batch(module, edits, options)
    edits.apply(module, options)
    if job.input_values:
        from ..passes.edits.input_values import fix_inputs, tensors_for

        fix_inputs(module, values := tensors_for(main_function(module), job.input_values), options)
    if job.edits.inputs or job.edits.outputs:
        signatures.drop_description(module, warn)
    if job.attachment is not None:
        from ..passes.edits.postprocess import attach_postprocess

        attach_postprocess(module, job.attachment, options, warn)
    _refuse_what_only_litert_takes(module, target)
    if report := dummy_report(module):
        if job.require_fusion:
            raise InputError(*report, "note: --require-fusion makes this an error")
        warn("\n  ".join(report))
    return replace(job, edits=edits, conversions=conversions.settled(module, options), input_values=values)


def _refuse_what_only_litert_takes(module: ModuleOp, target: Target) -> None:
    if any(format.name == "onnx" for format in target.formats):
        signatures.require_ranks(module)
    if not target.has_signatures and signatures.has_litert_operators(module):
        raise InputError(
            f"the module was made for the target tflite, and has operators that {target.name} lacks",
            "note: load the .tflite file again",
        )


def legalized(module: ModuleOp, options: Options) -> ModuleOp:
    """`module` itself if the target takes it as it is, or else a copy that it takes."""
    target = options.target
    has_spare_signatures = not target.has_signatures and signatures.has_several_signatures(module)
    if not (target.families or has_spare_signatures) and target.takes_as_it_is(module, options):
        _refuse_what_only_litert_takes(module, target)
        return module
    run(Job(options), copy := (target.reread and target.reread(module)) or module.clone())
    return copy


def write(job: Job, module: ModuleOp, path: str) -> None:
    """Writes a module that is legal for the job's target."""
    format = job.format or job.options.target.formats[0]
    if format.write is not None:
        return format.write(module, path, job.options, job.output)
    assert format.text is not None
    write_text(path, format.text(module, job.options, job.output))


def write_text(path: str, text: str) -> None:
    refuse_to_replace_weights(path)
    with replace_file(path) as file:
        file.write(text.encode("utf-8", "surrogateescape"))


def _rewrite(job: Job, module: ModuleOp, options: Options) -> None:
    conversions = job.conversions
    options = conversions.convert_structure(module, options)
    _run_passes(job, module, options)
    # Legalising for ONNX makes nodes that need converting; any other target has the last word on types.
    writes_onnx = any(format.name == "onnx" for format in options.target.formats)
    if not writes_onnx:
        conversions.convert_types(module, options)
    _legalize(job, module, options)
    if writes_onnx:
        conversions.convert_types(module, options)
    conversions.state_ir_version(module, options)


def _families(job: Job) -> list[frozenset[str]]:
    return [step.families for step in job.passes if isinstance(step, OnnxPass)]


def _run_passes(job: Job, module: ModuleOp, options: Options) -> None:
    target, report = options.target, options.report
    if target.before_passes is not None:
        target.before_passes(module, options)
    keeps_remarks, earlier = report.keep_remarks, len(report.remarks)
    fuses = any(DETECTION in ran for ran in _families(job))
    tells_of_nms = fuses and job.listener.on_terminal and bool(suppressions(module))
    report.keep_remarks = keeps_remarks or job.require_fusion or tells_of_nms
    as_it_came = module.clone() if job.require_fusion else None
    try:
        for step in job.passes:
            with job.listener.stage(step.name, module):
                _run_pass(step, module, options)
    finally:
        report.keep_remarks = keeps_remarks
    for line in outcomes(module, report.remarks[earlier:]) if tells_of_nms else ():
        job.listener.fused(line)
    if as_it_came is not None:
        from .fusion import require_threshold_first

        require_fusion(module, report.remarks[earlier:])
        if target.require_fusion is not None:
            target.require_fusion(module, options)
        else:
            require_threshold_first(as_it_came, options)
    if target.after_optimizing is not None and fuses:
        target.after_optimizing(module, options)


def _legalize(job: Job, module: ModuleOp, options: Options) -> None:
    target, families = options.target, _families(job)
    if target.takes_as_it_is(module, options):
        if target.families and not any(target.families <= ran for ran in families):
            transform(module, options.unlimited(*target.families))
        return
    simplifying = [ran - {DETECTION, PADDING} for ran in families if CANONICALIZATION in ran]
    with job.listener.stage("legalize", module):
        legalize(module, options, simplifying[-1] if simplifying else frozenset())


def _run_pass(step: ModulePass, module: ModuleOp, options: Options) -> None:
    if isinstance(step, OnnxPass):
        return step.run(module, options)
    from xdsl.utils.exceptions import DiagnosticException

    try:
        step.apply(context_with(options.extensions), module)
        module.verify()
    except DiagnosticException as error:
        raise InvalidModelError(f"the pass {step.name} failed: {error}") from None
    except (XonnxError, MemoryError):
        raise
    except Exception as error:  # another project's pass may raise anything at IR that it does not expect
        raise InputError(f"the pass {step.name} failed: {type(error).__name__}: {error}") from error


def _check_rule_names(options: Options) -> None:
    if not options.skip:
        return
    steps = (target.labelling.__name__ for target in all_targets(options.extensions) if target.labelling)
    known = {FOLD, MERGE, *steps, *(rule.name for rule in all_rules(options.extensions))}
    for name in sorted(options.skip - known):
        raise InputError(
            f"there is no rule named {name!r}", *nearest(name, known), "note: --list-rules shows them all"
        )
