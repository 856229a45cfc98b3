PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: book test lint lab course data install clean

book: data  ## execute the chapters and build _build/html/index.html
	$(BIN)/plenary book

test: lint data  ## run the linter, the type checker and every test
	$(BIN)/pytest -n 2 --dist loadgroup

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lab: data  ## open the chapters in JupyterLab
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

course: $(INSTALLED)  ## write student notebooks and slides to course/
	$(BIN)/plenary course

# A failed download stops nothing: a chapter keeps its stored outputs, and a test skips.
data: $(INSTALLED)
	$(BIN)/plenary fetch || true

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dask,lab,test]"
	touch $@

clean:
	rm -rf _build
