PYTHON ?= python3
TORCH := 2.13.0
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
COOKING := examples/cooking

.PHONY: quickstart test lint

quickstart: .venv/installed
	@echo "== Translate with the embedded model"
	echo "Where is the nearest train station?" | $(BIN)/hubmt translate
	@echo "== Score it on cooking instructions, which it has never seen"
	$(BIN)/hubmt eval --model en-de --test $(COOKING)/test
	@echo "== Fine-tune it on them for a minute"
	rm -rf runs/quickstart
	$(BIN)/hubmt train --init-from en-de --train $(COOKING)/train --valid $(COOKING)/valid \
		--source-lang en --target-lang de --recipe $(COOKING)/recipe.yaml --max-minutes 1 \
		--output-dir runs/quickstart
	@echo "== Score the fine-tuned model on the same held-out sentences"
	$(BIN)/hubmt eval --model runs/quickstart --test $(COOKING)/test

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# mypy cannot follow `package-dir`, so it reads a copy laid out as the installed package is.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R src/hubmt build/typed && cp -R demo modeling tokenization build/typed/hubmt
	$(BIN)/mypy build/typed/hubmt scripts benchmarks train.py eval.py

.venv/installed: pyproject.toml | .venv/torch
	$(PIP) --editable .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/torch
	$(PIP) --editable '.[dev]'
	touch $@ .venv/installed

# On Linux plain `torch` is a CUDA build of several gigabytes. Without a GPU, ask for the CPU build first:
# from pip's own sources, then from PyTorch's.
.venv/torch:
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(PIP) torch==$(TORCH)+cpu 2>/dev/null || \
		$(PIP) torch==$(TORCH)+cpu --extra-index-url https://download.pytorch.org/whl/cpu || true; \
	fi
	$(PIP) torch==$(TORCH)
	touch $@
