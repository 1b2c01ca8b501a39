"""A builder of ONNX graphs, whose tensors take Python's operators as arrays do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.records import hash_array

_OPSETS = {"": 20, "ai.onnx.ml": 5, "com.microsoft": 1}
_DOMAINS = {
    "LabelEncoder": "ai.onnx.ml",
    "TreeEnsemble": "ai.onnx.ml",
    "MurmurHash3": "com.microsoft",
}
_IR_VERSION = 10
_OUTPUTS = "label", "score", "probabilities"
_MOST_BYTES = 2_000_000_000  # that a protocol buffer can hold


def _operator(name: str, reflected: bool = False) -> Callable[[Any, Any], "Tensor"]:
    def method(self: "Tensor", other: Any) -> "Tensor":
        # A number is a double. Whole numbers are given as NumPy's.
        other = float(other) if type(other) is int else other
        return self.graph.op(name, *((other, self) if reflected else (self, other)))

    return method


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Unless it is said otherwise, it has a row for each row."""

    graph: "Graph"
    name: str

    __array_ufunc__ = None  # An array on the left then leaves the operator to us.
    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __lt__, __le__ = _operator("Less"), _operator("LessOrEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterOrEqual")
    __and__, __or__ = _operator("And"), _operator("Or")
    equals = _operator("Equal")

    def __matmul__(self, matrix: Array) -> "Tensor":
        # ONNX Runtime would fuse a MatMul with a factor, and round that to float32.
        columns = matrix[:, np.newaxis] if matrix.ndim == 1 else matrix
        return self.op("Gemm", np.asarray(columns, dtype=np.float64))

    def op(self, name: str, *others: Any, **attributes: Any) -> "Tensor":
        """Apply an operator, with this as its first input."""
        return self.graph.op(name, self, *others, **attributes)

    def cast(self, dtype: Any = np.float64) -> "Tensor":
        """Convert the cells. The type ``object`` is text."""
        return self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def where(self, then: Any, otherwise: Any) -> "Tensor":
        """Choose between two values by these truths."""
        return self.op("Where", then, otherwise)

    def clip(self, low: Any, high: Any) -> "Tensor":
        """Keep the cells within bounds, which may differ by column."""
        return self.op("Max", np.float64(low)).op("Min", np.float64(high))

    def columns(self, places: Any) -> "Tensor":
        """Return some columns."""
        return self.op("Gather", np.asarray(places, dtype=np.int64), axis=1)

    def pick(self, table: Any) -> "Tensor":
        """Return the items of a table at these places. -1 is the last."""
        return self.graph.op("Gather", table, self)

    def reshape(self, *shape: int) -> "Tensor":
        """Return the cells in another shape."""
        return self.op("Reshape", shape)

    def reduce(self, how: str) -> "Tensor":
        """Return each row's "Sum", "Mean" or "Max", as a column."""
        return self.op(f"Reduce{how}", [1])

    def sigmoid(self) -> "Tensor":
        """Return the logistic function."""
        return 1 / (1 + self.op("Neg").op("Exp"))

    def logit(self) -> "Tensor":
        """Return the log-odds."""
        return (self / (1 - self)).op("Log")

    def hash(self, salt: int) -> "Tensor":
        """Return what scikit-learn's ``murmurhash3_32`` does, if it is positive."""
        hashes = self.op("MurmurHash3", seed=salt, positive=1)
        # The checker knows no operator of this domain, so it is told the type.
        self.graph.described.append(_describe(hashes.name, np.uint32, ["n", 1]))
        return hashes.cast(np.int64)

    def look_up(self, table: Mapping[Any, int], default: int) -> "Tensor":
        """Return the whole number that each text or number stands for."""
        is_text = isinstance(next(iter(table)), str)
        return self.op(
            "LabelEncoder",
            keys_tensor=np.array(list(table), dtype=object if is_text else None),
            values_tensor=np.array(list(table.values()), dtype=np.int64),
            default_tensor=np.array([default], dtype=np.int64),
        )

    def trees(
        self,
        roots: Array,
        feature: Array,
        threshold: Array,
        offset: Array,
        value: Array,
        target: Array,
    ) -> "Tensor":
        """Add up trees whose nodes are as in ``Trees``. A leaf adds to its target."""
        is_leaf = offset == 0
        is_split = ~is_leaf
        is_split[roots] = True  # A lone leaf becomes a split, to itself and its copy.
        splits, lone = np.flatnonzero(is_split), roots[is_leaf[roots]]
        # ONNX Runtime 1.21 misreads a root whose children have one number, even if
        # only one is a leaf. Two spare leaves keep the leaves' numbers ahead.
        leaves = np.concatenate([lone, [0, 0], np.flatnonzero(is_leaf)])
        counts = np.where(is_leaf, is_leaf.cumsum() + len(lone) + 2, is_split.cumsum())
        left = splits + offset[splits]
        right = left + ~is_leaf[splits]
        right_numbers = counts[right] - 1
        right_numbers[is_leaf[splits]] = range(len(lone))
        return self.op(
            "TreeEnsemble",
            n_targets=int(target.max()) + 1,
            tree_roots=splits.searchsorted(roots).tolist(),
            nodes_modes=np.zeros(len(splits), np.uint8),  # "at most the threshold"
            nodes_featureids=feature[splits].tolist(),
            nodes_splits=threshold[splits].astype(np.float64),
            nodes_truenodeids=(counts[left] - 1).tolist(),
            nodes_trueleafs=is_leaf[left].astype(int).tolist(),
            nodes_falsenodeids=right_numbers.tolist(),
            nodes_falseleafs=is_leaf[right].astype(int).tolist(),
            leaf_targetids=target[leaves].tolist(),
            leaf_weights=value[leaves].astype(np.float64),
        )

    def search(self, edges: Sequence[Floats]) -> "Tensor":
        """Return how many of its column's rising edges lie below each cell.

        ONNX has no ``searchsorted``, so each column gets a binary search tree.
        """
        sizes, trees = np.array([2 * len(own) + 1 for own in edges]), []
        for own in edges:
            node = np.arange(1, 2 * len(own) + 2)  # as in a heap; k has 2k and 2k + 1
            across = (node + 0.5) / 2 ** np.floor(np.log2(node))
            place = across.argsort().argsort() // 2  # Leaves and splits alternate.
            trees.append((np.append(own, 0)[place], node * (node <= len(own)), place))
        column = np.repeat(np.arange(len(edges)), sizes)
        threshold, offset, place = map(np.concatenate, zip(*trees, strict=True))
        roots = sizes.cumsum() - sizes
        found = self.trees(roots, column, threshold, offset, place, column)
        return found.cast(np.int64)


class Graph:
    """The nodes, constants and inputs of a model that is being written."""

    def __init__(self) -> None:
        self.inputs: dict[str, onnx.ValueInfoProto] = {}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self.described: list[onnx.ValueInfoProto] = []
        self._names: dict[str, str] = {}  # of the constants, by their hashes
        self._numbers, self._n_bytes = count(), 0

    def input(self, name: str, dtype: Any, width: int, meaning: str) -> Tensor:
        """Add an input. If its name cannot be had, "input_" is put before it."""
        while not name or name[0] == "%" or name in (*_OUTPUTS, *self.inputs):
            name = f"input_{name}"
        self.inputs[name] = _describe(name, dtype, ["n", width], meaning)
        return Tensor(self, name)

    def op(self, name: str, *inputs: Any, **attributes: Any) -> Tensor:
        """Add a node that has one output. An input may be anything like an array."""
        return self.node(name, 1, *inputs, **attributes)[0]

    def node(
        self, name: str, n_outputs: int, *inputs: Any, **attributes: Any
    ) -> list[Tensor]:
        """Add a node, and return its outputs."""
        names = [self._name_of(value) for value in inputs]
        outputs = [f"%{next(self._numbers)}" for _ in range(n_outputs)]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        domain = _DOMAINS.get(name)
        self.nodes.append(
            helper.make_node(name, names, outputs, None, None, domain, **attributes)
        )
        return [Tensor(self, output) for output in outputs]

    def hstack(self, parts: Sequence[Tensor]) -> Tensor:
        """Put columns side by side."""
        return self.op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]

    def amend(self, value: Tensor, rows: Tensor, make: Callable[[], Tensor]) -> Tensor:
        """Replace some rows of doubles by others, which are made only if needed."""

        def branch(result: Callable[[], Tensor]) -> onnx.GraphProto:
            first, output = len(self.nodes), result().op("Identity")
            nodes, self.nodes = self.nodes[first:], self.nodes[:first]
            outputs = [_describe(output.name, np.float64, None)]
            return helper.make_graph(nodes, output.name, [], outputs)

        return (rows.cast().op("ReduceSum") > 0).op(
            "If",
            then_branch=branch(lambda: rows.where(make(), value)),
            else_branch=branch(lambda: value),
        )

    def check_room(self, n_bytes: int) -> None:
        """Refuse to go on if so many more bytes would not fit in a file."""
        if (total := self._n_bytes + n_bytes) > _MOST_BYTES:
            raise ValueError(
                f"This model cannot be exported: as dense arrays it takes "
                f"{total / 1e9:.1f} GB or more, and an ONNX file holds 2 GB."
            )

    def finish(
        self, name: str, outputs: Mapping[str, tuple[Tensor, Any, list[Any]]]
    ) -> onnx.ModelProto:
        """Return the model, given the value, the type and the shape of each output."""
        described = []
        for output, (value, dtype, shape) in outputs.items():
            self.nodes.append(helper.make_node("Identity", [value.name], [output]))
            described.append(_describe(output, dtype, shape))
        inputs, constants = list(self.inputs.values()), list(self.constants.values())
        domains = sorted({node.domain for node in self.nodes})
        return helper.make_model(
            helper.make_graph(
                self.nodes,
                name,
                inputs,
                described,
                constants,
                value_info=self.described,
            ),
            opset_imports=[helper.make_opsetid(d, _OPSETS[d]) for d in domains],
            ir_version=_IR_VERSION,
        )

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Tensor):
            return value.name
        array = np.asarray(value)
        key = repr(array.tolist()) if array.dtype == object else hash_array(array)
        if key not in self._names:
            self.check_room(array.nbytes)
            self._n_bytes += array.nbytes
            name = self._names[key] = f"%{next(self._numbers)}"
            array = array.astype(object) if array.dtype.kind == "U" else array
            self.constants[name] = numpy_helper.from_array(array, name)
        return self._names[key]


def _describe(
    name: str, dtype: Any, shape: list[Any] | None, meaning: str = ""
) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape, meaning)
