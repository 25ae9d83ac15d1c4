"""An engine takes token ids, and gives scored hypotheses."""

ENGINES = ("auto", "torch", "onnx", "ctranslate2")
