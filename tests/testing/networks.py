"""torchvision's networks, with seeded weights under which every layer matters."""

from pathlib import Path

import numpy as np
import torch

from testing.places import NETWORKS

IMAGE = (3, 224, 224)


def seeded_network(name: str) -> torch.nn.Module:
    """As torchvision starts them, these would hide errors: some layers are zero or nearly so, and
    without statistics the signal dies away in the batch norms."""
    import torchvision

    torch.manual_seed(0)
    network = torchvision.models.get_model(name).eval().requires_grad_(False)
    for key, weights in network.named_parameters():
        if key.endswith("layer_scale"):
            torch.nn.init.uniform_(weights, 0.2, 0.6)
        if weights.count_nonzero() == 0:
            torch.nn.init.normal_(weights, std=0.05)
    norms = [layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    for norm in norms:
        torch.nn.init.uniform_(norm.weight, 0.5, 1)
        norm.train().momentum = 1
    if norms:
        network(torch.randn(8, *IMAGE))
    return network.eval()


def exported(name: str) -> Path:
    """The network's folder. Exporting takes long, so it is kept between runs."""
    folder = NETWORKS / name
    if not (folder / "output_0.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        network, image = seeded_network(name), torch.randn(1, *IMAGE)
        torch.export.save(torch.export.export(network, (image,)), folder / "model.pt2")
        np.save(folder / "input_0.npy", image.numpy())
        np.save(folder / "output_0.npy", network(image).numpy())
    return folder
