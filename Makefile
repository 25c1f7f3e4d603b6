# The benchmark's workloads: pipelines, the script that makes their data, and the peers' side.
WORKLOADS ?= ../shared/bench
# A folder of binaries that are built already, for the packages and the deployment tests. Without one, they are built.
BINARIES ?=
BUILT = $(abspath $(or $(BINARIES),target/release))
DEPLOYMENT_TEST = cd tests/deployment && PIPEWRIGHT_BINARIES=$(BUILT) $(CURDIR)/target/cluster/venv/bin/python -m unittest

.PHONY: run runner programs package test-package test-manifests test-cluster test e2e fuzz lint generate bench bench-designer setup ui

run: ui
	cargo run --release --locked -p pipewright-desktop

runner:
	cargo build --release --locked -p pipewright

# In one build, as two would compile most libraries twice.
programs: ui
	cargo build --release --locked --workspace --bins

package: $(if $(BINARIES),,programs)
	scripts/setup.sh package
	rm -rf target/package
	packaging/package.sh $(BUILT) target/package

test-package: package
	scripts/setup.sh e2e
	packaging/test.sh target/package

test-manifests: $(if $(BINARIES),,runner)
	scripts/setup.sh deployment
	$(DEPLOYMENT_TEST) test_manifests

test-cluster: test-manifests
	scripts/setup.sh cluster
	$(DEPLOYMENT_TEST) test_spark

test: ui
	scripts/setup.sh databases
	scripts/setup.sh keychain
	cargo test --workspace --locked
	npm test
	$(MAKE) e2e

ifeq ($(shell uname),Linux)
e2e: ui
	scripts/setup.sh e2e
	cargo build --workspace --locked
	xvfb-run -a -s '-screen 0 1280x800x24' npm run e2e
else
e2e:
	@echo "The real-window tests need WebKitWebDriver, which exists on Linux alone."
endif

# As in `make fuzz FUZZ="drl --seconds 600"`. Without FUZZ, each target gets a minute.
fuzz:
	command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	python3 fuzz/run.py $(FUZZ)

lint: ui
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	npm run lint
	npm run typecheck

generate: ui
	UPDATE=1 cargo test --workspace --test workbench generated

bench: programs
	scripts/setup.sh bench
	scripts/setup.sh databases
	target/bench/venv/bin/python benches/all.py $(WORKLOADS)

ifeq ($(shell uname),Linux)
bench-designer: programs
	scripts/setup.sh e2e
	PIPEWRIGHT_BINARIES=$(CURDIR)/target/release xvfb-run -a -s '-screen 0 1280x800x24' npx vitest run --root benches/designer
else
bench-designer:
	@echo "The designer's benchmark needs WebKitWebDriver, which exists on Linux alone."
endif

setup:
	scripts/setup.sh

# The desktop crate embeds the built interface, so this comes before any build of it.
ui: setup
	npm run build
