PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# On Linux, torch comes with gigabytes of CUDA unless it is taken from here. Empty: from PyPI.
TORCH_INDEX ?= $(if $(filter Linux,$(shell uname)),https://download.pytorch.org/whl/cpu)
PARALLEL := --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

# Compiling all of torch at installation takes longer than compiling what is used, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all bench bundle

run: .venv/.serve
	$(BIN)/quakecast demo --port $(PORT)

test: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest $(PARALLEL) $(MARKS)

# Adds the slow tests, and the libraries that some tests compare answers with.
test-all: .venv/.peers
	$(MAKE) test MARKS='-m ""'

# pysubgroup asks for NumPy 1, but works with ours. Of the Weka wrapper only the jar is used.
bench: .venv/.peers
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps pysubgroup python-weka-wrapper3
	$(BIN)/python -m benchmarks $(SUBJECTS)

# Rebuilds the shipped bundles. Neither may read an event of a benchmark's area and test period:
# none after 2012, and none in Southern California from 2010 or in Japan from 2011.
PRETRAINING := $(addprefix $(QUAKECAST_TEST_DATA)/,catalogs/*.csv.gz pretraining/*.csv.gz)
bundle: .venv/.dev
	$(if $(QUAKECAST_TEST_DATA),,$(error QUAKECAST_TEST_DATA must name the folder of real catalogs))
	mkdir -p build
	$(BIN)/quakecast-train pretrain $(PRETRAINING) --until 2013-01-01 \
		--leave-out 32,37,-122,-114,2010-01-01 --leave-out 22,46,122,150,2011-01-01 \
		--credit "Catalogs of INGV (HORUS), SCEDC, Caltech (QTM), SED, USGS, ISC, GEM, CENC, the Oklahoma Geological Survey and, as far as is known, JMA and IGP" \
		--out build/pretrained.bundle
	cp build/pretrained.bundle app/models/shipped/pretrained.bundle
	$(BIN)/quakecast-train fit $(QUAKECAST_TEST_DATA)/catalogs/italy.csv.gz \
		--mc 1.5 --until 2013-01-01 --magnitude-type Mw \
		--convert-from $(QUAKECAST_TEST_DATA)/catalogs/italy-ingv-m3.txt.gz \
		--credit "INGV, HORUS catalog (Lolli et al. 2020, doi:10.1785/0220200148) and ISIDe (CC BY 4.0)" \
		--out build/italy.bundle
	cp build/italy.bundle app/models/shipped/italy.bundle

$(BIN)/pip:
	@$(PYTHON) .ci/check_platform.py
	$(PYTHON) -m venv .venv

.venv/.serve: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the service into .venv"
	$(INSTALL) .
	@touch $@

.venv/.torch: constraints.txt | $(BIN)/pip
ifneq ($(TORCH_INDEX),)
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps --no-compile --retries 1 \
		--index-url $(TORCH_INDEX) torch \
		|| echo "The CPU build of torch could not be had. PyPI's brings about 3 GB of CUDA."
endif
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/.torch
	@echo "Installing the service, torch and the test tools into .venv"
	$(INSTALL) '.[train,dev]' --no-compile
	@touch $@ .venv/.serve

.venv/.peers: pyproject.toml constraints.txt | .venv/.torch
	@echo "Installing the service, torch, the test tools and the peers into .venv"
	$(INSTALL) '.[train,dev,peers]' --no-compile
	@touch $@ .venv/.dev .venv/.serve
