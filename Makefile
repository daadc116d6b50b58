# Each target installs what it needs: system packages through scripts/need.sh,
# and everything else under .cache/.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Where to install. By default, a customary folder that is on the PATH.
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin)
TESTFLAGS ?=
BENCH ?= .
FUZZTIME ?= 5m
FUZZCHECKS ?= 2000
FUZZPACKAGES ?= ./...
SEED ?= 1
SIMULATIONS ?= 300
# The agent CLIs that test-agents and bench-wake run.
AGENTS ?= $(FIRST_AGENTS) crush $(basename $(notdir $(wildcard $(E2E)/agents/packages/*.json)))

TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
E2E = cmd/internal/e2e

LINT_VERSION = 2.12.2
NATS_VERSION = v2.15.3
LINT = .cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
NATS = .cache/nats-server-$(NATS_VERSION)/nats-server
NEW_TMUX = .cache/tmux-3.6a/bin/tmux
NEW_NODE = .cache/node-22/bin/node
AGENT_NODE = .cache/node-24/bin/node
# These four share one installation. Each of the others has its own, since together they take 3 GB.
FIRST_AGENTS = claude codex gemini opencode
FIRST_AGENTS_PACKAGE = .cache/agents/package.json
AGENT_PACKAGES = $(if $(filter $(FIRST_AGENTS),$(AGENTS)),$(FIRST_AGENTS_PACKAGE)) \
	$(patsubst %,.cache/agent-%/package.json,$(filter-out $(FIRST_AGENTS),$(AGENTS)))
HTTP_CLIENTS = .cache/http/package.json

# ---- Building

.PHONY: build install dist cross FORCE

# Everything that is built to be run takes these settings, and so shares its compiled packages.
STATIC = CGO_ENABLED=0 GOFLAGS=-trimpath
BUILD = $(STATIC) $(GO) build -ldflags '-s -w -X main.version=$(VERSION)'
FOR_TARGET = GOOS=$(*D) GOARCH=$(*F)
# Nothing runs the cross builds, so they skip the optimiser and debug information.
QUICKLY = CGO_ENABLED=0 GOGC=400 GOFLAGS='-trimpath "-gcflags=all=-N -l -dwarf=false"'

build:
	$(BUILD) -o bin/earshot ./cmd/earshot

install: build
	@scripts/install.sh bin/earshot "$(BINDIR)"

dist: $(TARGETS:%=release/%)
	@scripts/need.sh zip
	scripts/dist.sh '$(VERSION)' $(TARGETS)

release/%: FORCE
	$(FOR_TARGET) $(BUILD) -o bin/$*/ ./cmd/earshot

cross: $(TARGETS:%=cross/%)

cross/%: FORCE
	$(FOR_TARGET) $(QUICKLY) $(GO) build -o /dev/null ./cmd/earshot
	$(FOR_TARGET) $(QUICKLY) $(GO) vet ./...

# ---- Quick checks

.PHONY: test test-unit lint

# Needs only Go, make and tmux. TESTFLAGS='-tags nats' adds the tests that need nats-server.
# The tests mostly wait for other processes, so more run at once than there may be cores.
test: tmux
	$(GO) test -parallel 8 $(TESTFLAGS) ./...

# The fast loop: no binary, tmux, NATS or browser.
test-unit:
	$(GO) test -short $(TESTFLAGS) $$($(GO) list ./... | grep -v -e /e2e -e '/tmuxctl$$')

lint: $(LINT)
	@test -z "$$(gofmt -l */ | tee /dev/stderr)"
	$(GO) vet -tags full ./...
	$(LINT) run ./...

# ---- Slow suites

SLOW = test-platforms test-tmux test-agents test-link test-leaving test-page test-page-random test-page-webkit test-page-scale test-sdk test-conformance soak test-limits
.PHONY: test-full $(SLOW)

SLOW_TEST = $(GO) test -tags full -count=1

test-full: test $(SLOW)

test-platforms: tmux
	@scripts/need.sh bindfs bindfs fuse3
	@scripts/need.sh wine wine wine64
	@scripts/need.sh x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
	@scripts/need.sh zip
	@scripts/need.sh unzip
	GOOS=windows $(GO) list -deps ./cmd/earshot >/dev/null # the tests have no network to fetch modules
	$(SLOW_TEST) -timeout 30m $(TESTFLAGS) ./$(E2E)/platforms

test-tmux: $(NEW_TMUX)
	EARSHOT_TEST_TMUX='$(abspath $<)' $(GO) test -count=1 $(TESTFLAGS) ./tmuxctl
	EARSHOT_TEST_TMUX='$(abspath $<)' $(SLOW_TEST) $(TESTFLAGS) -run '^TestPanes' ./$(E2E)

# The real agent CLIs against scripted models. Needs Linux. AGENTS="kilo qwen" picks some.
test-agents: tmux build agent-clis chromium $(HTTP_CLIENTS)
	@scripts/need.sh zip # for `make dist`, since the tests have no network
	EARSHOT_TEST_AGENTS='$(AGENTS)' $(SLOW_TEST) -parallel 4 -timeout 120m $(TESTFLAGS) ./$(E2E)/agents

test-link: tmux $(NATS)
	$(SLOW_TEST) -parallel 6 $(TESTFLAGS) ./$(E2E)/linked
	$(SLOW_TEST) $(TESTFLAGS) ./$(E2E)/chaos

# These tests only wait.
test-leaving: tmux $(NATS)
	$(SLOW_TEST) -parallel 40 $(TESTFLAGS) ./$(E2E)/leaving

# These six try `earshot serve` with real browsers and the official TypeScript clients.
test-page: build chromium $(HTTP_CLIENTS)
	node --test $(E2E)/http/page.test.mjs

# The two tests that play at random, for longer.
test-page-random: build chromium $(HTTP_CLIENTS)
	SEED=$(SEED) STEPS=300 ROUNDS=10000 node --test $(E2E)/http/page-random.test.mjs $(E2E)/http/page-text.test.mjs

test-page-webkit: build $(HTTP_CLIENTS)
	@scripts/need.sh WebKitWebDriver webkit2gtk-driver
	@scripts/need.sh xvfb-run xvfb xauth
	xvfb-run -a node --test $(E2E)/http/webkit.test.mjs

test-page-scale: build chromium $(HTTP_CLIENTS)
	node --test $(E2E)/http/scale.test.mjs

test-sdk: build $(HTTP_CLIENTS)
	node --test $(E2E)/http/sdk.test.mjs

test-conformance: build $(HTTP_CLIENTS) $(NEW_NODE)
	$(NEW_NODE) --test $(E2E)/http/conformance.test.mjs

soak:
	$(SLOW_TEST) -v -timeout 1h -skip Short ./$(E2E)/soak -seed $(SEED)
	$(GO) test -count=1 -timeout 1h ./mesh -run Simulation -simulation.runs $(SIMULATIONS) -simulation.seed $$(($(SEED) * $(SIMULATIONS)))

test-limits:
	$(SLOW_TEST) ./$(E2E)/limits

# ---- Fuzzing and benchmarks

.PHONY: fuzz bench bench-wake

MEASURE = $(GO) test -tags full -run '^$$' -bench

fuzz: tmux
	GO='$(GO)' scripts/fuzz.sh $(FUZZTIME) $(FUZZCHECKS) $(FUZZPACKAGES)

bench: tmux $(NATS)
	@CGO_ENABLED=0 $(MEASURE) '$(BENCH)' -benchtime 1x -timeout 30m ./cmd/internal/bench

bench-wake: tmux build agent-clis
	EARSHOT_TEST_AGENTS='$(AGENTS)' $(MEASURE) 'Wake|Hooks|Dialog|Up|Interrupt' -timeout 60m -benchtime 15x ./$(E2E)/agents

# ---- The demo, the pictures in docs/, and the libraries of the page

.PHONY: demo picture page-picture page-libraries

demo: tmux build bin/demo
	@scripts/demo.sh

picture: tmux build bin/demo
	scripts/picture.sh docs/panes.png

page-picture: build chromium $(HTTP_CLIENTS)
	node $(E2E)/http/picture.mjs docs/page.png

# The bundle is committed, so that building earshot needs only Go.
page-libraries:
	@scripts/need.sh npm
	mkdir -p .cache/page-libraries && cp cmd/internal/web/libraries/* .cache/page-libraries
	cd .cache/page-libraries && npm install --no-audit --no-fund --no-package-lock --loglevel error && node build.mjs '$(abspath cmd/internal/web/page)'

bin/demo: $(wildcard cmd/internal/demo/*.go)
	$(BUILD) -o $@ ./cmd/internal/demo

# ---- What the targets above need

.PHONY: tmux chromium agent-clis nats-server test-tools

GO_INSTALL = $(STATIC) GOBIN='$(abspath $(@D))' $(GO) install -ldflags '-s -w'
CONDA_INSTALL = micromamba create -q -y -p '$(abspath $(@D)/..)' -c conda-forge

define from-conda-forge
@command -v micromamba >/dev/null || { echo 'This test gets $(1) from conda-forge: install micromamba first.' >&2; exit 1; }
$(CONDA_INSTALL) $(1)
endef

tmux:
	@scripts/need.sh tmux

chromium:
	@[ -n "$$CHROMIUM" ] || scripts/need.sh chromium-headless-shell

agent-clis: $(AGENT_NODE) $(AGENT_PACKAGES)

# What CI downloads, which it can do while it compiles.
test-tools: $(LINT) tmux chromium $(HTTP_CLIENTS)

# The tests ask this target where the program is.
nats-server: $(NATS)
	@echo '$(abspath $<)'

$(NATS):
	$(GO_INSTALL) github.com/nats-io/nats-server/v2@$(NATS_VERSION)

# Building the linter takes minutes, so a built one comes first.
$(LINT):
	{ command -v micromamba >/dev/null && $(CONDA_INSTALL) golangci-lint=$(LINT_VERSION); } || \
		$(GO_INSTALL) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

$(NEW_TMUX):
	$(call from-conda-forge,tmux=3.6a)

$(NEW_NODE):
	$(call from-conda-forge,nodejs=22)

$(AGENT_NODE):
	$(call from-conda-forge,nodejs=24)

$(FIRST_AGENTS_PACKAGE) $(HTTP_CLIENTS): .cache/%/package.json: $(E2E)/%/package.json
	@scripts/need.sh npm
	mkdir -p $(@D) && cp $< $@
	npm install --prefix $(@D) --no-audit --no-fund --no-package-lock --loglevel error || { rm $@; exit 1; }

# Crush is no npm package, so this file only marks it as installed.
.cache/agent-crush/package.json:
	$(MAKE) .cache/agent-crush/bin/crush
	touch $@

.cache/agent-crush/bin/crush:
	$(call from-conda-forge,crush=0.46.1)

# No install script runs, since Grok's writes into the home folder.
.cache/agent-%/package.json: $(E2E)/agents/packages/%.json | $(AGENT_NODE)
	mkdir -p $(@D) && cp $< $@
	PATH='$(abspath $(dir $(AGENT_NODE)))':"$$PATH" npm install --prefix $(@D) --ignore-scripts \
		--no-audit --no-fund --no-package-lock --loglevel error || { rm $@; exit 1; }
