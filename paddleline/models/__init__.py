"""What every model is: its description, weights, cost and ONNX form."""
