"""What the networks' several forms share, and no config holds."""

ROTARY_BASE = 10_000.0
NORM_EPSILON = 1e-6
PROBE_WIDTH = 128  # of the product that shows whether int8 sums saturate
# The commits of the text encoders that the bundled decoders were trained to read.
REVISIONS = {"sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
ENCODER_MISSING = (
    "The text encoder {} is not on this machine, and could not be fetched from the Hugging Face"
    " Hub. Connect once; later runs need no network."
)
