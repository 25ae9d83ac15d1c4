"""The search and the decoder for ONNX Runtime. They need NumPy, so no model folder carries them."""
