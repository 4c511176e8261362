# SPDX-License-Identifier: GPL-2.0-or-later
VERSION = 1.0.0

PCP_CONF ?= $(PCP_DIR)/etc/pcp.conf
pcp_conf = $(shell sed -n 's/^$(1)=//p' '$(PCP_CONF)' 2>/dev/null | tr -d '"')

# PCP's own agent changed three GUID metrics from numbers to strings in 7.0.3.
GUID_STRINGS ?= $(shell printf '%s\n' 7.0.3 '$(call pcp_conf,PCP_VERSION)' | sort -CV && echo 1 || echo 0)

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
# umad2sim, on which the tests run, cannot see the 64-bit variants of open().
OWN_FLAGS = -std=gnu11 -pthread -Iinclude -D_GNU_SOURCE -U_FILE_OFFSET_BITS \
	-DGUID_STRINGS=$(GUID_STRINGS) -DPMDAIB_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(OWN_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)))
folders = $(call objects,$(foreach folder,$(1),src/$(folder)/*.c src/$(folder)/*/*.c))
# The command has the judge too, for archives that hold no findings.
SHARED = $(call folders,base topo plan findings judge) $(call objects,src/mad/counters.c src/mad/speed.c)
MONITOR = $(sort $(SHARED) $(call folders,mad config fabric ask jobs store monitor))
OS = $(MONITOR) $(call folders,privsep os)
PAGE = $(foreach kind,html css js policy,$(BUILD)/page/$(kind).o)
SERVER = $(OS) $(filter-out %/describe.o,$(call folders,pcp))
CLI = $(SHARED) $(call folders,cli)
MONITOR_LIBS = -libmad -lcsv -lm
OS_LIBS = $(MONITOR_LIBS) -libumad -libverbs -lmnl
SERVER_LIBS = $(OS_LIBS) -lpcp_pmda -lpcp -lm

CLI += $(PAGE)

.PHONY: all generated clean FORCE
all: $(BUILD)/pmdaib $(BUILD)/pcp-infiniband

$(BUILD)/pcp-infiniband: $(CLI)
	$(LINK) -o $@ $^ -lpcp -lcsv -lm

$(BUILD)/pmdaib: $(call objects,src/main.c src/diagnose/*.c) $(SERVER)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/describe: $(BUILD)/src/pcp/describe.o $(SERVER)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The script's modules become one, since a page that is a single file can import nothing.
MODULES = $(filter-out %/main.js,$(sort $(wildcard share/report/*.js))) share/report/main.js
$(BUILD)/page/page.js: $(MODULES)
	@mkdir -p $(@D)
	sed -E -e '/^(import |\/\/ SPDX)/d' -e 's/^export //' $^ >$@

$(BUILD)/page/page.html $(BUILD)/page/page.css: $(BUILD)/page/%: share/report/%
	@mkdir -p $(@D)
	cp $< $@

# The page's policy admits its own script and style by their hashes, and no others.
page_hash = 'sha256-$$(env printf "$$(sha256sum <$(1) | sed 's/ .*//; s/../\\x&/g')" | base64)'
$(BUILD)/page/page.policy: $(BUILD)/page/page.js $(BUILD)/page/page.css
	printf %s "script-src $(call page_hash,$<); style-src $(call page_hash,$(word 2,$^))" >$@

# The report's page is built into the command, as one array for each file.
$(PAGE): $(BUILD)/page/%.o: $(BUILD)/page/page.% $(BUILD)/flags
	od -An -v -tu1 $< >$(@:.o=.bytes)
	sed -E -e 's/[0-9]+/&,/g' -e '1i const unsigned char page_$*[] = {' -e '$$a 0 };' $(@:.o=.bytes) >$(@:.o=.c)
	$(COMPILE) -c -o $@ $(@:.o=.c)

# Rewritten only when the flags change, which then rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo $(COMPILE) $(LDFLAGS) | cmp -s - $@ || echo $(COMPILE) $(LDFLAGS) >$@

generated: $(BUILD)/describe
	$< pmns >pmns
	$< help >help
	$< reference >docs/reference/metrics.md

include install.mk

clean:
	rm -rf $(BUILD)

include qa/qa.mk
-include $(shell find $(BUILD)/src $(BUILD)/qa -name '*.d' 2>/dev/null)
