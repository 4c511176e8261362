# SPDX-License-Identifier: GPL-2.0-or-later
# The layout of PCP's own agents: files under PCP_PMDASADM_DIR and PCP_SYSCONF_DIR, and links to
# them under PCP_VAR_DIR, where the tools look. Install works, and the site's config lives, in HOME_DIR.
HOME_DIR = $(call pcp_conf,PCP_PMDAS_DIR)/infiniband
FILES_DIR = $(or $(call pcp_conf,PCP_PMDASADM_DIR),$(call pcp_conf,PCP_PMDAS_DIR))/infiniband
BIN_DIR = $(call pcp_conf,PCP_BINADM_DIR)
ETC_DIR = $(call pcp_conf,PCP_SYSCONF_DIR)
VAR_DIR = $(call pcp_conf,PCP_VAR_DIR)/config
MAN_DIR = $(call pcp_conf,PCP_MAN_DIR)/man1
DATA_DIR = $(dir $(call pcp_conf,PCP_SHARE_DIR))pmdaib
UNIT_DIR = $(call pcp_conf,PCP_SYSTEMDUNIT_DIR)
# None where PCP was built without systemd.
UNIT = $(if $(UNIT_DIR),$(UNIT_DIR)/pmdaib-events.service)

AGENT_FILES = pmdaib Install Remove limit-atop-logging pmns help root domain.h config.default
# A tool's files from share/, as they are named under ETC_DIR and VAR_DIR.
GROUPED = pmlogconf pmieconf
tool_dir = $(1)$(if $(filter $(1),$(GROUPED)),/infiniband)
tool_files = $(addprefix $(call tool_dir,$(1))/,$(notdir $(wildcard share/$(1)/*)))
LINKED_TOOLS = $(GROUPED) pmlogrewrite derived pmchart
LINKED_FILES = $(foreach tool,$(LINKED_TOOLS),$(call tool_files,$(tool)))

define install_tool
	install -D -m 644 -t $(DESTDIR)$(ETC_DIR)/$(call tool_dir,$(1)) share/$(1)/*

endef

define link_file
	install -d $(DESTDIR)$(VAR_DIR)/$(dir $(1)) && ln -sf $(ETC_DIR)/$(1) $(DESTDIR)$(VAR_DIR)/$(1)

endef

.PHONY: install uninstall deb rpm selinux need-pcp
need-pcp:
	@test -r '$(PCP_CONF)' || { echo "make: no $(PCP_CONF); install PCP first" >&2; exit 1; }

install: need-pcp all
	install -d $(DESTDIR)$(FILES_DIR) $(DESTDIR)$(HOME_DIR)
	install -m 755 $(BUILD)/pmdaib Install Remove share/limit-atop-logging $(DESTDIR)$(FILES_DIR)
	install -m 644 pmns help share/root share/domain.h $(DESTDIR)$(FILES_DIR)
	install -m 644 config $(DESTDIR)$(FILES_DIR)/config.default
	[ $(FILES_DIR) = $(HOME_DIR) ] || \
		ln -sf $(addprefix $(FILES_DIR)/,$(AGENT_FILES)) $(DESTDIR)$(HOME_DIR)
	install -D -m 755 -t $(DESTDIR)$(BIN_DIR) $(BUILD)/pcp-infiniband
	install -D -m 644 -t $(DESTDIR)$(MAN_DIR) man/*
	install -D -m 644 -t $(DESTDIR)$(DATA_DIR) share/prometheus/*
	install -D -m 644 -t $(DESTDIR)$(DATA_DIR)/grafana share/grafana/*
	install -m 755 share/slurm/check-infiniband $(DESTDIR)$(DATA_DIR)
	$(if $(UNIT),install -D -m 644 share/systemd/$(notdir $(UNIT)).in $(DESTDIR)$(UNIT) && \
		sed -i 's|@BIN_DIR@|$(BIN_DIR)|' $(DESTDIR)$(UNIT))
	$(foreach tool,$(LINKED_TOOLS) pmrep,$(call install_tool,$(tool)))
	$(foreach file,$(LINKED_FILES),$(call link_file,$(file)))

INSTALLED = $(foreach dir,$(FILES_DIR) $(HOME_DIR),$(addprefix $(dir)/,$(AGENT_FILES))) \
	$(BIN_DIR)/pcp-infiniband $(UNIT) $(patsubst man/%,$(MAN_DIR)/%,$(wildcard man/*)) \
	$(patsubst share/prometheus/%,$(DATA_DIR)/%,$(wildcard share/prometheus/*)) $(DATA_DIR)/check-infiniband \
	$(patsubst share/%,$(DATA_DIR)/%,$(wildcard share/grafana/*)) \
	$(addprefix $(ETC_DIR)/,$(LINKED_FILES) $(call tool_files,pmrep)) $(addprefix $(VAR_DIR)/,$(LINKED_FILES))
OWN_DIRS = $(FILES_DIR) $(HOME_DIR) $(DATA_DIR)/grafana $(DATA_DIR) \
	$(foreach tool,$(GROUPED),$(ETC_DIR)/$(tool)/infiniband $(VAR_DIR)/$(tool)/infiniband)

uninstall: need-pcp
	rm -f $(addprefix $(DESTDIR),$(INSTALLED))
	for dir in $(addprefix $(DESTDIR),$(OWN_DIRS)); do \
		[ ! -d $$dir ] || rmdir --ignore-fail-on-non-empty $$dir; done

selinux: $(BUILD)/pmdaib.pp

$(BUILD)/pmdaib.pp: selinux/pmdaib.te
	@mkdir -p $(@D)
	checkmodule -M -m -o $(@:.pp=.mod) $<
	semodule_package -o $@ -m $(@:.pp=.mod)

SOURCES = Makefile install.mk Install Remove COPYING README.md CHANGELOG.md config pmns help docs include man qa selinux share src

# In a copy, since dpkg-buildpackage writes into its source tree and the folder above.
deb:
	@qa/lab/setup build package
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	cp -r $(SOURCES) debian $(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage -b -uc -us
	@ls $(BUILD)/deb/pmdaib_*.deb

# The set-up has checked what the build needs, which rpmbuild could not do on Debian.
rpm:
	@qa/lab/setup build rpm
	rm -rf $(BUILD)/rpm
	mkdir -p $(BUILD)/rpm/SOURCES
	tar -czf $(BUILD)/rpm/SOURCES/pmdaib-$(VERSION).tar.gz --transform 's,^,pmdaib-$(VERSION)/,S' $(SOURCES)
	env -u MAKEFLAGS -u MAKELEVEL -u BUILD rpmbuild -bb --nodeps -D '_topdir $(abspath $(BUILD))/rpm' \
		-D '_rpmdir %{_topdir}' -D '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' rpm/pmdaib.spec
	@ls $(BUILD)/rpm/pmdaib-[0-9]*.rpm
