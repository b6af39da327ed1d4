"""The remote code, importable as a package.

A wheel holds the repository's root files in this folder. In a checkout they stay at the root,
where the Hub needs them, and this package looks there instead.
"""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
CODE_FOLDER = _HERE if (_HERE / "modeling_textmusic.py").exists() else _HERE.parents[1]
if CODE_FOLDER != _HERE:
    __path__.append(str(CODE_FOLDER))
