COMMIT  := $(shell git describe --always --dirty=+changes --exclude '*' 2>/dev/null)
VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v*' 2>/dev/null)),0.1.0-dev)
BUILD   := github.com/shoaljob/shoal/internal/build
LDFLAGS := -s -w -X $(BUILD).version=$(VERSION) -X $(BUILD).commit=$(COMMIT)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

ENCODED = $(addprefix ./,$(dir $(wildcard */encoding_gen.go internal/*/encoding_gen.go)))

GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.DEFAULT_GOAL := dev
.PHONY: help dev demo test testrace cov lint generate current settlement console model sim mutants faults bench dist clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' GNUmakefile | expand -t 12

dev: ## Build ./shoal
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o shoal .

demo: dev ## Run three local agents, kill the leader, and watch its shards move
	@examples/demo/run.sh

test: ## Run the tests; they need only Go, and no root
	go test $(ARGS) ./...

testrace: ## Run the tests with the race detector
	$(MAKE) test ARGS='-race $(ARGS)'

cov: ## Measure statement coverage, with what the agents of the end-to-end tests run
	test/coverage.sh

lint: ## Lint all Go code
	$(GOLANGCI_LINT) run ./...
	cd examples/settlement && $(GOLANGCI_LINT) run ./...

generate: ## Write the encodings again, after a change to a stored or sent type
	go generate $(ENCODED)

current: generate ## Fail if the encodings or go.mod are stale
	git diff --exit-code -- '*_gen.go'
	go mod tidy -diff

settlement: ## Test the PostgreSQL example under faults; needs PostgreSQL's server programs
	cd examples/settlement && go test $(ARGS) ./...

console: ## Check the console's types and built files, and drive it in Chromium; needs Node
	cd ui && npm ci && npm run check
	cd test/console && npm ci && npm run check && npm test

model: ## Check the protocol's model, and that it needs each guard; needs spin
	test/model/check.sh

sim: ## Simulate 100,000 seeds of faults
	go test ./internal/sim -run Seeds -v -timeout 0 -seeds 100000 $(ARGS)

mutants: ## Check that the simulator catches each planted bug
	test/mutants/check.sh

dist: ## Build binaries, .deb and .rpm packages and checksums into dist/
	VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' PLATFORMS='$(PLATFORMS)' packaging/dist.sh

faults: ## Harm real agents in network namespaces; needs root, iproute2 and nftables
	go run ./test/faults $(ARGS)

bench: ## Measure the speed targets; `make bench ARGS=-h` lists the parts
	go run ./test/bench $(ARGS)

clean: ## Remove what was built
	rm -rf shoal dist coverage
