"""From a prompt to a finished piece."""
