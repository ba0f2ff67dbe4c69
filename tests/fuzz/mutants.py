"""Spoils real model files: mostly in their numbers and wiring, and seldom in their framing."""

import copy
import io
import json
import zipfile

import numpy as np
import onnx
from testing.tflite_builder import schema

EDGES = [-129, 255, 2**30, 2**31 - 1, -(2**31), 2**32, 2**63 - 1, -(2**63)]
REALS = [0.0, -1.0, 1e-45, 1e-12, 1e12, 3e38, float("inf"), float("nan")]
SMALL_CONSTANT = 64  # Bytes. Those hold shapes and axes; larger ones only weights.


def changed(chance, old):
    if isinstance(old, bool):
        return not old
    if isinstance(old, float):
        return chance.choice([*REALS, *[old * factor for factor in (-1, 0.5, 3, 100)] * 2])
    if chance.random() < 0.2:
        return chance.choice(EDGES)
    return chance.choice([old - 1, old + 1, old * 2, old // 2, chance.randint(-2, 8)])


def change_element(chance, array):
    index = chance.randrange(array.size)
    new = changed(chance, array[index].item())
    with np.errstate(all="ignore"):
        array[index] = new if isinstance(new, float) else np.uint64(new % 2**64).astype(array.dtype)


def change_list(chance, items, new_item):
    index = chance.randrange(len(items))
    match chance.randrange(8):
        case 0:
            del items[index]
        case 1:
            items.insert(index, items[index])
        case _:
            items[index] = new_item(items[index])


def damaged(chance, contents):
    """As a bad copy or download is."""
    anywhere, near_an_end = chance.randrange(len(contents)), chance.randrange(-512, 512)
    at = chance.choice([anywhere, near_an_end % len(contents)])
    rest = chance.choice([b"", contents[at + 1 :], chance.randbytes(4) + contents[at + 4 :]])
    return contents[:at] + rest


class Tflite:
    """Writes to the file's fields in place."""

    def __init__(self, contents):
        self.original = contents
        self.bytes = bytearray(contents)
        model = schema.Model.GetRootAs(self.bytes)
        self.kinds = {}
        for index in range(model.OperatorCodesLength()):
            self.add("codes", *self.fields(model.OperatorCodes(index)._tab))
        for index in range(model.BuffersLength()):
            if (buffer := model.Buffers(index)).DataLength() in range(4, SMALL_CONSTANT, 4):
                self.add("constants", buffer.DataAsNumpy().view(np.int32))
        for index in range(model.SubgraphsLength()):
            self.add_graph(model.Subgraphs(index))

    def add_graph(self, graph):
        self.add("wiring", graph.InputsAsNumpy(), graph.OutputsAsNumpy())
        for tensor in map(graph.Tensors, range(graph.TensorsLength())):
            self.add("shapes", tensor.ShapeAsNumpy(), tensor.ShapeSignatureAsNumpy())
            self.add("types", *self.fields(tensor._tab, slots=[1, 2]))
            if scales := tensor.Quantization():
                self.add("scales", scales.ScaleAsNumpy(), scales.ZeroPointAsNumpy())
        for operator in map(graph.Operators, range(graph.OperatorsLength())):
            self.add("wiring", operator.InputsAsNumpy(), operator.OutputsAsNumpy())
            if options := operator.BuiltinOptions():
                self.add("options", *self.fields(options))

    def fields(self, table, slots=range(8)):
        """The lowest byte of each."""
        offsets = filter(None, (table.Offset(4 + 2 * slot) for slot in slots))
        return [np.frombuffer(self.bytes, np.int8, 1, table.Pos + offset) for offset in offsets]

    def add(self, kind, *arrays):
        for array in arrays:
            if isinstance(array, np.ndarray) and array.size:  # An absent one is 0.
                self.kinds.setdefault(kind, []).append(array)

    def mutant(self, chance, changes):
        self.bytes[:] = self.original
        for _ in range(changes):
            change_element(chance, chance.choice(chance.choice(list(self.kinds.values()))))
        return bytes(self.bytes)


class Pt2:
    """Changes the JSON entries, and packs them with the right checksums."""

    def __init__(self, contents):
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            self.entries = {name: archive.read(name) for name in archive.namelist()}
        self.documents = [
            name
            for name, data in self.entries.items()
            if name.endswith(".json") and any(self.slots(json.loads(data)))
        ]

    def mutant(self, chance, changes):
        [name] = chance.choices(self.documents, [len(self.entries[n]) for n in self.documents])
        document = json.loads(self.entries[name])
        for _ in range(changes):
            self.change(chance, list(self.slots(document)))
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for entry, data in (self.entries | {name: json.dumps(document)}).items():
                archive.writestr(zipfile.ZipInfo(entry), data)
        return packed.getvalue()

    def change(self, chance, slots):
        container, key = chance.choice(slots)
        old = container[key]
        if isinstance(old, list) and old:
            change_list(chance, old, lambda _: chance.choice(old))
        elif isinstance(old, int | float):
            container[key] = changed(chance, old)
        else:
            container[key] = copy.deepcopy(chance.choice([c[k] for c, k in slots if k == key]))

    def slots(self, tree):
        """Each (container, key), but not those of the notes that no reader needs."""
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            if key in ("metadata", "device", "module_call_graph", "requires_grad"):
                continue
            if not isinstance(value, dict):
                yield tree, key
            if isinstance(value, dict | list):
                yield from self.slots(value)


class Onnx:
    def __init__(self, contents):
        self.original = contents

    def mutant(self, chance, changes):
        model = onnx.ModelProto.FromString(self.original)
        for _ in range(changes):
            self.change_graph(chance, model.graph)
        return model.SerializeToString()

    def change_graph(self, chance, graph):
        small = [t for t in graph.initializer if 0 < len(t.raw_data) <= SMALL_CONSTANT]
        node, other = chance.choice(graph.node), chance.choice(graph.node)
        match chance.randrange(8):
            case 0 | 1 if small:
                self.change_tensor(chance, chance.choice(small))
            case 2 if graph.initializer:
                self.change_tensor(chance, chance.choice(graph.initializer))
            case 3 if sizes := [s for x in graph.input for s in x.type.tensor_type.shape.dim]:
                size = chance.choice(sizes)
                size.dim_value = wrapped(changed(chance, size.dim_value))
            case 4 if node.input:
                change_list(chance, node.input, lambda _: chance.choice(["", *other.input]))
            case 5:
                node.op_type = other.op_type
            case _ if attributes := [a for each in graph.node for a in each.attribute]:
                self.change_attribute(chance, chance.choice(attributes))

    def change_attribute(self, chance, attribute):
        if attribute.ints:
            change_list(chance, attribute.ints, lambda old: wrapped(changed(chance, old)))
        elif attribute.g.node:
            self.change_graph(chance, attribute.g)
        elif attribute.HasField("t"):
            self.change_tensor(chance, attribute.t)
        else:
            attribute.i = wrapped(changed(chance, attribute.i))
            attribute.f = changed(chance, attribute.f)

    def change_tensor(self, chance, tensor):
        if tensor.raw_data and chance.random() < 0.8:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
            elements = np.frombuffer(bytearray(tensor.raw_data), dtype)
            change_element(chance, elements)
            tensor.raw_data = elements.tobytes()
        elif len(tensor.dims) > 1:
            tensor.dims[:] = chance.sample(list(tensor.dims), len(tensor.dims))
        else:
            tensor.dims.append(1)


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


FORMATS = {".tflite": Tflite, ".pt2": Pt2, ".onnx": Onnx}
