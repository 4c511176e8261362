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
BASE = $(call objects,src/base/*.c)
CORE = $(BASE) $(call objects,src/config/*.c src/core/*.c)
OS = $(CORE) $(call objects,src/os/*.c)
SERVER = $(OS) $(filter-out %/describe.o,$(call objects,src/pcp/*.c))
CORE_LIBS = -libmad
OS_LIBS = $(CORE_LIBS) -libumad -libverbs -lmnl
SERVER_LIBS = $(OS_LIBS) -lpcp_pmda -lpcp

.PHONY: all generated install uninstall clean FORCE
all: $(BUILD)/pmdaib

$(BUILD)/pmdaib: $(BUILD)/src/main.o $(SERVER)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/describe: $(BUILD)/src/pcp/describe.o $(SERVER)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# Rewritten only when the flags change, which then rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo $(COMPILE) $(LDFLAGS) | cmp -s - $@ || echo $(COMPILE) $(LDFLAGS) >$@

generated: $(BUILD)/describe
	$< pmns >pmns
	$< help >help
	$< reference >docs/metrics.md

# The layout of PCP's own agents: files under PCP_PMDASADM_DIR, and links to them in the folder
# where Install works and the site's config lives.
HOME_DIR = $(call pcp_conf,PCP_PMDAS_DIR)/infiniband
FILES_DIR = $(or $(call pcp_conf,PCP_PMDASADM_DIR),$(call pcp_conf,PCP_PMDAS_DIR))/infiniband
AGENT_FILES = pmdaib Install Remove pmns help root domain.h config.default

install: all
	@test -r '$(PCP_CONF)' || { echo "make install: no $(PCP_CONF); install PCP first" >&2; exit 1; }
	install -d $(DESTDIR)$(FILES_DIR) $(DESTDIR)$(HOME_DIR)
	install -m 755 $(BUILD)/pmdaib Install Remove $(DESTDIR)$(FILES_DIR)
	install -m 644 pmns help share/root share/domain.h $(DESTDIR)$(FILES_DIR)
	install -m 644 config $(DESTDIR)$(FILES_DIR)/config.default
	[ $(FILES_DIR) = $(HOME_DIR) ] || \
		ln -sf $(addprefix $(FILES_DIR)/,$(AGENT_FILES)) $(DESTDIR)$(HOME_DIR)

uninstall:
	@test -r '$(PCP_CONF)' || { echo "make uninstall: no $(PCP_CONF)" >&2; exit 1; }
	rm -f $(foreach dir,$(FILES_DIR) $(HOME_DIR),$(addprefix $(DESTDIR)$(dir)/,$(AGENT_FILES)))
	for dir in $(FILES_DIR) $(HOME_DIR); do \
		[ ! -d $(DESTDIR)$$dir ] || rmdir --ignore-fail-on-non-empty $(DESTDIR)$$dir; done

clean:
	rm -rf $(BUILD)

include qa/qa.mk
-include $(shell find $(BUILD)/src $(BUILD)/qa -name '*.d' 2>/dev/null)
