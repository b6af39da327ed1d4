PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo app test lint

demo: $(VENV)/.installed
	$(BIN)/textmusic generate "a lively Irish jig in D major, with chords" \
		-o demo/jig.abc -o demo/jig.svg -o demo/jig.wav -o demo/jig.mid

app: $(VENV)/.app
	$(BIN)/python app.py

test: $(VENV)/.developing
	$(BIN)/python -m pytest

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy textmusic *.py

# The base package alone, at the tested versions.
$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -c requirements.txt -e .
	touch $@

$(VENV)/.app: $(VENV)/.installed
	$(BIN)/python -m pip install -q -c requirements.txt -e ".[app]"
	touch $@

$(VENV)/.developing: $(VENV)/.installed requirements-dev.txt
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	touch $@
