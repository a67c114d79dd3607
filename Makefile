PYTHON ?= python3
BIN := .venv/bin
KAFKA_JARS := .services/kafka-jars

.PHONY: run demo test lint services services-stop kafka redis test-programs

run: .venv/installed
	$(BIN)/sameplace cluster examples/addresses.jsonl

demo: .venv/installed
	$(BIN)/python -m scripts.demo

test: kafka redis test-programs lint
	$(BIN)/pytest

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

services: kafka redis
	@$(PYTHON) -m scripts.services start

services-stop:
	@scripts/require.sh ps procps
	@$(PYTHON) -m scripts.services stop

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test,train]"
	@touch $@ .venv/installed

kafka: $(KAFKA_JARS)
	@scripts/require.sh java default-jre-headless

$(KAFKA_JARS): scripts/kafka-pom.xml
	@scripts/require.sh mvn maven
	rm -rf $@ $@.partial
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$@.partial"
	mv $@.partial $@

redis:
	@scripts/require.sh redis-server redis-server

test-programs:
	@scripts/require.sh chromium chromium
	@scripts/require.sh prometheus prometheus
	@scripts/require-compose.sh
