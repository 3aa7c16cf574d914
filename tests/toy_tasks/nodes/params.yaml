train: {epochs: 15, batch_size: 16}
prune: {multiple: 8, epochs: 5}
