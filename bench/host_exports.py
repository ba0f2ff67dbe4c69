"""Makes the files that the host benchmark's runtimes load, once: host_exports.py MODEL...

Each peer gets the network through its own exporter, except LiteRT, which gets what `strop convert`
writes, and so has the benefit of strop's passes.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from host_audio_networks import NETWORKS
from host_models import MODELS, Model
from places import STROP
from testing.networks import exported


def export_pt2(model: Model, path: Path) -> None:
    if model.name not in NETWORKS:
        (exported(model.name) / "model.pt2").rename(path)
        return
    torch.manual_seed(0)
    network, example = NETWORKS[model.name]()
    np.save(model.arrays / "input_0.npy", example.numpy())
    np.save(model.arrays / "output_0.npy", network.eval()(example).detach().numpy())
    torch.export.save(torch.export.export(network, (example,)), path)


def save_call(model: Model, path: Path, inputs: list[np.ndarray]) -> None:
    """Saves `inputs`, and onnxruntime's outputs for them."""
    session = onnxruntime.InferenceSession(path)
    feeds = dict(zip((port.name for port in session.get_inputs()), inputs, strict=True))
    for kind, arrays in (("input", inputs), ("output", session.run(None, feeds))):
        for index, array in enumerate(arrays):
            np.save(model.arrays / f"{kind}_{index}.npy", array)


def quantize(model: Model, path: Path) -> None:
    """In onnxruntime's default form, which is QDQ, with a scale for each channel's weights."""
    from onnxruntime.quantization import CalibrationDataReader, quantize_static

    source = model.source
    assert source is not None
    export_missing(source)
    [example] = source.load("input")
    name = onnxruntime.InferenceSession(source.files["onnxruntime"]).get_inputs()[0].name
    samples = np.random.default_rng(0).standard_normal((8, *example.shape), np.float32)
    feeds = ({name: sample} for sample in samples)

    class Samples(CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    quantize_static(source.files["onnxruntime"], path, Samples(), per_channel=True)
    save_call(model, path, [example])


def download_sentence_encoder(model: Model, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    tokens = np.random.default_rng(0).integers(1000, 30000, model.shapes["input_ids"])
    save_call(model, path, [tokens, np.ones_like(tokens), np.zeros_like(tokens)])


def export_from_pytorch(model: Model, path: Path) -> None:
    program = torch.export.load(model.files["strop"])
    torch.onnx.export(program, f=path, external_data=False, verbose=False)


ONNX_EXPORTERS = {
    "pytorch": export_from_pytorch,
    "quantizer": quantize,
    "sentence_encoder": download_sentence_encoder,
}


def export_onnx(model: Model, path: Path) -> None:
    ONNX_EXPORTERS[model.onnx_exporter](model, path)


def export_tflite(model: Model, path: Path) -> None:
    command = [str(STROP), "convert", str(model.files["strop"]), "-o", str(path)]
    if model.source:
        command += ["--io", "float"]  # as the other runtimes get it
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def export_pte(model: Model, path: Path) -> None:
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    program = torch.export.load(model.files["strop"])
    lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    path.write_bytes(lowered.to_executorch().buffer)


EXPORTERS = {".pt2": export_pt2, ".onnx": export_onnx, ".tflite": export_tflite, ".pte": export_pte}


def export_missing(model: Model) -> None:
    model.arrays.mkdir(parents=True, exist_ok=True)
    for path in model.files.values():
        if path.exists():
            continue
        print(f"Exporting {model.name} as {path.suffix}", flush=True)
        unfinished = path.with_stem("unfinished")
        EXPORTERS[path.suffix](model, unfinished)
        unfinished.rename(path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        export_missing(MODELS[name])
