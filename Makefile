PYTHON ?= python3
BIN := .venv/bin
KAFKA_JARS := .services/kafka-jars
APICURIO := .services/apicurio
ASYNCAPI_SPECS := .services/asyncapi-specs
DEBEZIUM_JARS := .services/debezium-jars
LINTERS := $(BIN)/ruff check && $(BIN)/ruff format --check && $(BIN)/lint-imports
# Each process has its own servers and ports, and takes whole files, as their tests share fixtures.
TEST_PROCESSES ?= 2
PYTEST := $(BIN)/pytest --numprocesses $(TEST_PROCESSES) --dist loadfile
# Tests start the command hundreds of times. Where Python may not cache bytecode itself, each start would compile it all.
COMPILE := $(BIN)/python -m compileall -q worker parser

.PHONY: run demo check test test-compose test-debezium lint services services-stop kafka redis registry test-programs

run: .venv/installed
	$(BIN)/sameplace cluster examples/addresses.jsonl

demo: .venv/installed
	$(BIN)/python -m scripts.demo

# mypy reports nothing in the folders that import the `train` extra, which `check` does not install.
check: .venv/installed-for-check
	$(LINTERS)
	$(BIN)/mypy --cache-dir .mypy_cache/check --follow-imports silent --exclude 'sameplace_parser/(networks|paper|training)/'
	$(COMPILE)
	$(PYTEST) --quick

test: kafka redis registry test-programs lint
	$(COMPILE)
	$(PYTEST)

test-compose:
	scripts/test-compose.sh

# RECORD=1 also rewrites the messages that `make test` replays.
test-debezium: kafka redis $(DEBEZIUM_JARS) .venv/installed-for-tests
	@scripts/require.sh pg_config postgresql
	$(BIN)/pytest tests/debezium/live.py

lint: .venv/installed-for-tests
	$(LINTERS)
	$(BIN)/mypy
	$(BIN)/mypy --cache-dir .mypy_cache/win32 --platform win32 --package sameplace

# CLUSTER=1 also starts a Redis Cluster.
services: kafka redis
	@$(PYTHON) -m scripts.services start $(if $(CLUSTER),--cluster)

services-stop:
	@scripts/require.sh ps procps
	@$(PYTHON) -m scripts.services stop

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test]"
	@touch $@ .venv/installed .venv/installed-for-check .venv/installed-for-bench

.venv/installed-for-check .venv/installed-for-bench: .venv/installed-for-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/installed

kafka: $(KAFKA_JARS)
	@scripts/require.sh java default-jre-headless

.services/%-jars: scripts/%-pom.xml
	@scripts/require.sh mvn maven
	rm -rf $@ $@.partial
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$@.partial"
	mv $@.partial $@

registry: $(APICURIO)
	@scripts/require.sh java default-jre-headless

$(APICURIO):
	@scripts/require.sh mvn maven
	rm -rf $@.partial
	mvn --quiet --batch-mode dependency:copy -DoutputDirectory="$(CURDIR)/$@.partial" \
		-Dartifact=io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all
	cd $@.partial && tar xzf *.tar.gz && rm *.tar.gz
	mv $@.partial $@

redis:
	@scripts/require.sh redis-server redis-server
	@scripts/require.sh redis-cli redis-tools

$(ASYNCAPI_SPECS):
	@scripts/require.sh npm npm
	rm -rf $@.partial && mkdir -p $@.partial
	cd $@.partial && npm pack --silent @asyncapi/specs@6.11.1 && tar xzf *.tgz --strip-components 2 package/schemas/3.0.0.json
	mv $@.partial $@

test-programs: $(ASYNCAPI_SPECS)
	@scripts/require.sh chromium chromium
	@scripts/require.sh prometheus prometheus
	@scripts/require.sh strace strace
	@docker compose version >/dev/null 2>&1 || scripts/require-conda.sh compose docker-compose "docker-compose>=2"
	@command -v valkey-server >/dev/null || scripts/require-conda.sh valkey valkey-server valkey-server
	@command -v actionlint >/dev/null || scripts/require-conda.sh actionlint actionlint actionlint

# Each part runs alone too, as in `make bench-peers EVENTS=100000`. SETS may name a folder of labelled sets.
SEED ?= 21
EVENTS ?= 1000000
LARGE ?= 6000000
SMALL ?= 300000
WORKERS ?= 1 2 4
IMAGES ?= docs/images
stream = .streams/$(SEED)-$(1).jsonl

BENCH_PARTS := $(addprefix bench-,peers adding commands scale workers worker-scale stages formats hot-keys latency shards)
.PHONY: bench bench-compare accuracy $(BENCH_PARTS)

bench: $(BENCH_PARTS)

bench-peers: $(call stream,$(EVENTS)) .venv/installed-for-bench
	@$(BIN)/python -m benchmarks.peers $< $(if $(OTHER),--other "$(OTHER)")

bench-adding: $(call stream,$(EVENTS)) .venv/installed-for-bench
	@$(BIN)/python -m benchmarks.adding $<

bench-commands: $(call stream,$(EVENTS)) .venv/installed-for-bench redis
	@$(BIN)/python -m benchmarks.commands $< --events 1 1000 $(EVENTS) $(if $(SETS),--sets "$(SETS)")

bench-scale: $(call stream,$(LARGE)) .venv/installed-for-bench
	@$(BIN)/python -m benchmarks.scale $< --plot $(IMAGES)/scale.png

bench-workers: $(call stream,$(SMALL)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.worker $< --workers $(WORKERS) --truth

bench-worker-scale: $(call stream,$(LARGE)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.worker $< --workers 2 --truth --plot $(IMAGES)/worker.png

bench-stages: $(call stream,$(SMALL)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.stages $<

bench-formats: $(call stream,30000) .venv/installed-for-bench kafka redis registry
	@$(BIN)/python -m benchmarks.formats $<

bench-hot-keys: $(call stream,$(SMALL)) .venv/installed-for-bench
	@$(BIN)/python -m benchmarks.hot_keys $<

bench-latency: $(call stream,$(EVENTS)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.latency $<

bench-shards: $(call stream,$(SMALL)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.shards $<

bench-compare: $(call stream,$(SMALL)) .venv/installed-for-bench kafka redis
	@$(BIN)/python -m benchmarks.compare $< "$(or $(OTHER),$(error name another checkout with OTHER=FOLDER))"

accuracy: .venv/installed-for-bench
	@$(BIN)/python -m benchmarks.accuracy "$(or $(SETS),$(error name a folder of labelled sets with SETS=FOLDER))"

.DELETE_ON_ERROR:
.streams/$(SEED)-%.jsonl: $(wildcard benchmarks/stream*) | .venv/installed-for-bench
	@mkdir -p $(@D)
	$(BIN)/python -m benchmarks.stream $* $@ --seed $(SEED)
