import os

# ONNX Runtime reads this as it is imported. Otherwise it records its use, to send to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
