"""``imblearn-eus export``: a saved model as an ONNX file."""

from argparse import Namespace

from imblearn_eus._base.atomic_writes import replacing
from imblearn_eus._cli.console import check_paths, show
from imblearn_eus._model.file import load_model
from imblearn_eus._model.onnx import to_onnx


def run(options: Namespace) -> int:
    """Write the file, list its inputs and outputs, and return the exit status."""
    check_paths([(options.output, [".onnx"])], [options.model])
    exported = to_onnx(load_model(options.model))
    from onnx import save_model  # only now that to_onnx has said which extra has it

    with replacing(options.output) as draft:
        save_model(exported, draft)
    inputs, outputs = exported.graph.input, exported.graph.output
    width = max(len(each.name) for each in inputs)
    lines = [
        f"Wrote {options.output}. Its inputs:",
        *(f"  {each.name:{width}}  {each.doc_string}" for each in inputs),
        f"Its outputs: {', '.join(each.name for each in outputs)}.",
    ]
    show(lines, end="\n")
    return 0
