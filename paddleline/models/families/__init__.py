"""The architectures. Layers are made in PaddleClas's order, by which its weights are matched."""
