train: {epochs: 30, batch_size: 16}
prune: {macs: 0.9, multiple: 8, epochs: 5}
