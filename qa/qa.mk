# SPDX-License-Identifier: GPL-2.0-or-later
include qa/programs.mk

# These targets build in a sub-make, since /etc/pcp.conf may not exist until the set-up has run.
# TESTS names the files to run, as for qa/run; the default is all.
SUBMAKE_FLAGS = --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: check check-sanitizers check-threads check-kernel check-package check-systems fuzz run-tests run-sanitized bench lint demo shell pictures

check:
	@qa/lab/setup build lab test
	@$(MAKE) $(SUBMAKE_FLAGS) run-tests

check-sanitizers:
	@qa/lab/setup build lab test
	@$(MAKE) $(SUBMAKE_FLAGS) run-sanitized

# With the GUID type that the plain build lacks, so that the two runs cover both. LeakSanitizer
# cannot inspect a process that has changed its user, hence LAB_OWN_USER.
run-sanitized:
	@LAB_OWN_USER=1 $(MAKE) run-tests BUILD=$(BUILD)/asan \
		CFLAGS='-O1 -g $(SANITIZERS)' GUID_STRINGS=$$((1 - $(GUID_STRINGS)))

check-threads:
	@qa/lab/setup build lab test
	@$(MAKE) $(SUBMAKE_FLAGS) run-tests BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' \
		TESTS='$(or $(TESTS),$(wildcard qa/fabric/*.bats qa/host/*.bats))'

check-kernel:
	@qa/lab/setup build lab test kernel
	@$(MAKE) $(SUBMAKE_FLAGS) all kernel-programs
	@env -u MAKEFLAGS -u MAKELEVEL BUILD=$(BUILD) LIMIT=900 qa/run $(or $(TESTS),qa/kernel/*.bats)

check-package:
	@qa/lab/setup build lab test package rpm
	@mkdir -p $(BUILD)
	@$(MAKE) $(SUBMAKE_FLAGS) deb rpm >$(BUILD)/package.log 2>&1 || { cat $(BUILD)/package.log; false; }
	@env -u MAKEFLAGS -u MAKELEVEL BUILD=$(BUILD) qa/run qa/package/package.bats qa/package/rpm.bats

check-systems:
	@qa/lab/setup systems
	@qa/systems/run

fuzz:
	@qa/lab/setup build test lint
	@$(MAKE) $(SUBMAKE_FLAGS) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link'
	@BUILD=$(BUILD)/fuzz LIMIT=$$((600 + 5 * $${FUZZ_SECONDS:-0})) qa/run qa/fuzz/fuzz.bats

# A test that runs make itself must not inherit this one's options.
run-tests: all $(BUILD)/describe test-programs
	@env -u MAKEFLAGS -u MAKELEVEL BUILD=$(BUILD) GUID_STRINGS=$(GUID_STRINGS) qa/run $(TESTS)

bench:
	@qa/lab/setup build lab test
	@$(MAKE) $(SUBMAKE_FLAGS) all bench-programs
	@BUILD=$(BUILD) qa/bench/run $(PARTS)

lint:
	@qa/lab/setup build test lint
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@BUILD=$(BUILD) qa/lint $(OWN_FLAGS) $(WARNINGS) $(CPPFLAGS)

demo shell pictures:
	@qa/lab/setup build lab $(if $(filter pictures,$@),test browser)
	@echo "Building the agent."
	@$(MAKE) $(SUBMAKE_FLAGS) all $(if $(filter demo,$@),$(BUILD)/mock-fabric $(BUILD)/umad.so)
	@BUILD=$(BUILD) qa/lab/$@
