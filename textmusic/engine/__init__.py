"""Running a checkpoint, on ONNX Runtime or PyTorch, and checking its pieces for copying."""
