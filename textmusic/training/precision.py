"""Which precision this machine trains in quickly."""

import torch


def has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than full precision."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() and not torch.accelerator.is_available()
