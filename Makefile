PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo app test lint

demo: $(VENV)/.installed
	$(BIN)/textmusic generate "a lively Irish jig in D major, with chords" \
		-o demo/jig.abc -o demo/jig.svg -o demo/jig.wav -o demo/jig.mid

app: $(VENV)/.installed
	$(BIN)/python app.py

test: $(VENV)/.developing
	$(BIN)/python -m pytest

# mypy cannot follow the root's remote code into the package, so it checks the built wheel.
lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build && $(BIN)/hatchling build -t wheel -d build
	$(BIN)/python -m zipfile -e build/*.whl build/wheel
	cp app.py eval.py train.py build/wheel
	cd build/wheel && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache textmusic app.py eval.py train.py

$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -r requirements.txt -e .
	touch $@

$(VENV)/.developing: $(VENV)/.installed requirements-dev.txt
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	touch $@
