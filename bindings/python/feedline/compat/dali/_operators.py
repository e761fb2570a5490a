"""Every operator under every name, as the functions that `fn` and `ops` hand out."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from feedline._arguments import check_choice, checked_keywords, unknown
from feedline.compat.dali import _media, _records
from feedline.compat.dali._batch_operators import function_node, pad_node
from feedline.compat.dali._external import external_source
from feedline.compat.dali._graph import Node
from feedline.compat.dali._reader import ReaderOperator, check_hint, given_seed
from feedline.compat.dali.data_node import DataNode, as_node, native_node, native_operators

Operator = Callable[..., Any]
MakeNode = Callable[[list[DataNode], dict[str, Any]], Node]

_DECODERS = ["image", "image_crop", "image_random_crop", "image_slice"]
OLD_NAMES = {
    **{f"image_decoder{name[5:]}": f"decoders.{name}" for name in _DECODERS},
    **{
        f"{name}_reader": f"readers.{name}"
        for name in "caffe caffe2 coco file mxnet nemo_asr numpy sequence tfrecord video".split()  # noqa: SIM905
    },
    **{f"experimental.{name}": name for name in ("audio_resample", "equalize", "filter")},
    "video_reader_resize": "readers.video_resize",
    "audio_decoder": "decoders.audio",
    "coin_flip": "random.coin_flip",
    "uniform": "random.uniform",
    "normal_distribution": "random.normal",
    "transform_translation": "transforms.translation",
}
# In `experimental`, these obey EXIF orientation by default.
ORIENTING = [*(f"decoders.{name}" for name in _DECODERS), "peek_image_shape"]


def _input_sets(inputs: tuple[Any, ...]) -> list[list[DataNode]]:
    """A list of nodes in place of an input calls the operator for each."""
    sets = [
        own if isinstance(own, list) and own and isinstance(own[0], DataNode) else [own]
        for own in inputs
    ]
    count = max(map(len, sets), default=1)
    columns = zip(*(own * count if len(own) == 1 else own for own in sets), strict=True)
    return [list(map(as_node, column)) for column in columns] or [[]]


def _operator(op: str, make_node: MakeNode, summary: str | None) -> Operator:
    def call(
        *inputs: Any,
        device: str | None = None,
        name: str | None = None,
        seed: int | None = None,
        **keywords: Any,
    ) -> Any:
        for hint in ("preserve", "bytes_per_sample_hint"):
            check_hint(hint, keywords.pop(hint, None) or 0)
        if "output_dtype" in keywords:
            keywords["dtype"] = keywords.pop("output_dtype")
        is_decoder = op.startswith("decoders.image")
        check_choice("device", device or "cpu", ["cpu", "mixed" if is_decoder else "gpu"])

        results = []
        for own in _input_sets(inputs):
            node = make_node(own, keywords)
            is_on_gpu = any(x.device == "gpu" for x in own) if device is None else device != "cpu"
            node.name, node.seed = name, given_seed(seed)
            node.needs_gpu |= is_on_gpu
            results.append([DataNode(x, "gpu" if is_on_gpu else "cpu") for x in node.values()])
        outputs = [own[0] if len(own) == 1 else list(own) for own in zip(*results, strict=True)]
        return outputs[0] if len(outputs) == 1 else outputs

    call.__name__ = call.__qualname__ = op.rpartition(".")[2]
    call.__doc__ = summary
    return call


def reader_operators() -> dict[str, ReaderOperator]:
    members = vars(_records) | vars(_media)
    return {f"readers.{name}": op for name, op in members.items() if isinstance(op, ReaderOperator)}


@functools.cache
def operators() -> dict[str, Operator]:
    """By their names in `fn`."""
    table = {
        name: _operator(
            name,
            pad_node if name == "pad" else functools.partial(native_node, name),
            own["summary"],
        )
        for name, own in native_operators().items()
        if not name.startswith("_")
    }
    table |= reader_operators()
    table["external_source"] = external_source
    table["python_function"] = _operator(
        "python_function",
        lambda inputs, keywords: checked_keywords(function_node)(inputs, **keywords),
        function_node.__doc__,
    )
    for name in ORIENTING:
        table[f"experimental.{name}"] = functools.partial(table[name], adjust_orientation=True)
    return table | {old: table[new] for old, new in OLD_NAMES.items()}


def publish(module: ModuleType, spell: Callable[[str], str], wrap: Callable[..., Any]) -> None:
    """Gives `module` a member for each operator, within submodules such as `decoders`.

    Args:
        spell: Turns the last part of a name in `fn` into the member's name.
        wrap: Makes the member of that name and the operator.
    """
    modules = {module}
    for name, operator in operators().items():
        owner = module
        *path, last = name.split(".")
        for part in path:
            full_name = f"{owner.__name__}.{part}"
            child = sys.modules.setdefault(full_name, ModuleType(full_name))
            setattr(owner, part, child)
            modules.add(owner := child)
        setattr(owner, spell(last), wrap(spell(last), operator))
    for owner in modules:
        vars(owner)["__getattr__"] = functools.partial(_refuse, owner)


def _refuse(module: ModuleType, name: str) -> None:
    known = [own for own in vars(module) if not own.startswith("_")]
    raise AttributeError(f"{module.__name__}: {unknown('operator', name, known)}")
