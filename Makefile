# Each target installs what it needs: system packages through scripts/need.sh,
# and everything else under .cache/.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Where to install. By default, a customary folder that is on the PATH.
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin)
TESTFLAGS ?=
BENCH ?= .
FUZZTIME ?= 5m
SEED ?= 1

TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
E2E = cmd/internal/e2e

LINT_VERSION = v2.15.0
NATS_VERSION = v2.15.3
LINT = .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
NATS = .cache/nats-server-$(NATS_VERSION)/nats-server
NEW_TMUX = .cache/tmux-3.6a/bin/tmux
NEW_NODE = .cache/node-22/bin/node
AGENTS = .cache/agents/package.json
HTTP_CLIENTS = .cache/http/package.json

# ---- Building

.PHONY: build install dist cross FORCE

BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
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

.PHONY: test lint

test: tmux $(NATS)
	$(GO) test $(TESTFLAGS) ./...

lint: $(LINT)
	@test -z "$$(gofmt -l cmd logs mesh scripts tmuxctl watch | tee /dev/stderr)"
	$(GO) vet -tags full ./...
	$(LINT) run ./...

# ---- Slow suites

SLOW = test-platforms test-tmux test-agents test-link test-page test-page-scale test-sdk test-conformance soak test-limits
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
	EARSHOT_TEST_TMUX='$(abspath $<)' $(GO) test -count=1 $(TESTFLAGS) -run '^TestPanes' ./$(E2E)

# The real agent CLIs against scripted models. Needs Linux.
test-agents: tmux build $(AGENTS)
	$(SLOW_TEST) -parallel 3 -timeout 20m $(TESTFLAGS) ./$(E2E)/agents

test-link: $(NATS)
	$(SLOW_TEST) $(TESTFLAGS) ./$(E2E)/chaos

# These four try `earshot serve` with a real browser and the official TypeScript clients.
test-page: build chromium $(HTTP_CLIENTS)
	node --test $(E2E)/http/page.test.mjs

test-page-scale: build chromium $(HTTP_CLIENTS)
	node --test $(E2E)/http/scale.test.mjs

test-sdk: build $(HTTP_CLIENTS)
	node --test $(E2E)/http/sdk.test.mjs

test-conformance: build $(HTTP_CLIENTS) $(NEW_NODE)
	$(NEW_NODE) --test $(E2E)/http/conformance.test.mjs

soak:
	$(SLOW_TEST) -v -timeout 1h -skip Short ./$(E2E)/soak -seed $(SEED)

test-limits:
	$(SLOW_TEST) ./$(E2E)/limits

# ---- Fuzzing and benchmarks

.PHONY: fuzz bench bench-wake

FUZZ = $(GO) test -run '^$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 5s -fuzz
MEASURE = $(GO) test -tags full -run '^$$' -bench

fuzz:
	$(FUZZ) FuzzReader ./logs
	$(FUZZ) FuzzLog ./mesh
	$(FUZZ) FuzzName ./mesh
	$(FUZZ) FuzzFraming ./cmd/internal/mcpstdio
	$(FUZZ) FuzzText ./cmd/internal/render

bench: tmux $(NATS)
	@CGO_ENABLED=0 $(MEASURE) '$(BENCH)' -benchtime 1x -timeout 30m ./cmd/internal/bench

bench-wake: tmux build $(AGENTS)
	$(MEASURE) Wake -benchtime 15x ./$(E2E)/agents

# ---- The demo, and the pictures in docs/

.PHONY: demo picture page-picture

demo: tmux build bin/demo
	@scripts/demo.sh

picture: tmux build bin/demo
	scripts/picture.sh docs/panes.png

page-picture: build chromium $(HTTP_CLIENTS)
	node $(E2E)/http/picture.mjs docs/page.png

bin/demo: $(wildcard cmd/internal/demo/*.go)
	$(BUILD) -o $@ ./cmd/internal/demo

# ---- What the targets above need

.PHONY: tmux chromium nats-server

GO_INSTALL = GOBIN='$(abspath $(@D))' $(GO) install

define from-conda-forge
@command -v micromamba >/dev/null || { echo 'This test gets $(1) from conda-forge: install micromamba first.' >&2; exit 1; }
micromamba create -q -y -p '$(abspath $(@D)/..)' -c conda-forge $(1)
endef

tmux:
	@scripts/need.sh tmux

chromium:
	@[ -n "$$CHROMIUM" ] || scripts/need.sh chromium

# The tests ask this target where the server is.
nats-server: $(NATS)
	@echo '$(abspath $<)'

$(NATS):
	$(GO_INSTALL) github.com/nats-io/nats-server/v2@$(NATS_VERSION)

$(LINT):
	$(GO_INSTALL) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(NEW_TMUX):
	$(call from-conda-forge,tmux=3.6a)

$(NEW_NODE):
	$(call from-conda-forge,nodejs=22)

$(AGENTS) $(HTTP_CLIENTS): .cache/%/package.json: $(E2E)/%/package.json
	@scripts/need.sh npm
	mkdir -p $(@D) && cp $< $@
	npm install --prefix $(@D) --no-audit --no-fund --no-package-lock --loglevel error || { rm $@; exit 1; }
