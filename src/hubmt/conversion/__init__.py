"""Convert a PyTorch model for another engine: ONNX Runtime or CTranslate2."""
