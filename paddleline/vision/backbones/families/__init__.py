"""The architectures. Layers are made in PaddleClas's order, by which its weights are matched."""

TRACEABLE = True  # no `forward` here decides in Python what a trace would freeze
