"""A trained network, beside onnxruntime's static quantization of it."""

import numpy as np
import pytest
from testing.closeness import decibels

WEIGHTS = ("timm/resnet18.a1_in1k", "model.safetensors")


def photo_crops(count):
    """Of the two photographs that come with scikit-learn, normalized as for ImageNet."""
    import torch
    from sklearn.datasets import load_sample_images
    from torchvision.transforms import v2

    torch.manual_seed(0)
    photos = [torch.tensor(image).permute(2, 0, 1) / 255 for image in load_sample_images().images]
    crop = v2.RandomResizedCrop(224)
    normalize = v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    return torch.stack([normalize(crop(photos[i % 2]))[None] for i in range(count)])


def quantize_with_onnxruntime(source, result, samples):
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        feeds = ({"x": sample} for sample in samples)

        def get_next(self):
            return next(self.feeds, None)

    quantization.quantize_static(source, result, Reader(), per_channel=True)


@pytest.mark.full
def test_resnet18_is_no_further_from_float_than_with_onnxruntime(strop, tmp_path):
    import onnxruntime
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torchvision.models import resnet18

    model = resnet18().eval()
    model.load_state_dict(load_file(hf_hub_download(*WEIGHTS)))
    calibration, unseen = photo_crops(24).split(16)
    with torch.no_grad():
        expected = torch.stack([model(image) for image in unseen]).numpy()

    torch.export.save(torch.export.export(model, (unseen[0],)), tmp_path / "model.pt2")
    np.save(tmp_path / "calibration.npy", calibration.numpy())
    flags = ["--frames", "--calibrate", tmp_path / "calibration.npy"]
    (ours,) = strop.infer(tmp_path / "model.pt2", [unseen.numpy()], *flags)

    torch.onnx.export(model, (unseen[0],), tmp_path / "float.onnx", input_names=["x"], dynamo=False)
    quantize_with_onnxruntime(tmp_path / "float.onnx", tmp_path / "int8.onnx", calibration.numpy())
    # Its fused integer kernels can saturate on CPUs without VNNI, so it runs the plain graph.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(tmp_path / "int8.onnx", options)
    theirs = np.stack([session.run(None, {"x": image})[0] for image in unseen.numpy()])

    print(f"strop {decibels(ours, expected):.1f} dB, onnxruntime {decibels(theirs, expected):.1f}")
    assert decibels(ours, expected) >= decibels(theirs, expected)
