train: {epochs: 30, batch_size: 16}
prune: {multiple: 8, epochs: 5}
quantize: {max_drop: 10}
report: {max_drop: 10}
