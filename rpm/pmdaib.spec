# SPDX-License-Identifier: GPL-2.0-or-later
# PCP's folders differ between systems, so "make install" and the scriptlets take them from pcp.conf.

%global policy %{_datadir}/selinux/packages/pmdaib.pp
# The same for building and installing, since a change of flags would rebuild everything.
%global flags CFLAGS='%{optflags}' LDFLAGS='%{?build_ldflags}'

Name: pmdaib
Version: 1.0.0
Release: 1%{?dist}
Summary: InfiniBand and RDMA agent for Performance Co-Pilot
License: GPL-2.0-or-later
Group: Applications/System
Packager: The pmdaib developers <pmdaib@example.org>
Source0: pmdaib-%{version}.tar.gz

BuildRequires: gcc make pcp pcp-libs-devel rdma-core-devel libmnl-devel checkpolicy policycoreutils
# From EPEL on RHEL and its kin.
BuildRequires: libcsv-devel
Requires: pcp
Requires(post): pcp grep
Requires(preun): pcp grep sed
Requires: (policycoreutils if selinux-policy-targeted)
Suggests: graphviz pcp-gui
# With no version, since that package has PCP's, and every later one would take these files back.
Obsoletes: pcp-pmda-infiniband
Provides: pcp-pmda-infiniband

%description
This agent serves the traffic, error and link metrics of a host's RDMA ports,
or of a whole InfiniBand fabric, as 64-bit totals. The command "pcp infiniband"
names each sick link with both its ends. Rules for pmie and Prometheus, views
for pmlogger, pmrep and pmchart, and an SELinux module are included.

%prep
%setup -q

%build
%make_build %{flags} all selinux

%install
%make_install %{flags}
install -D -m 644 build/pmdaib.pp %{buildroot}%{policy}
# pcp-doc, which stays installed, owns pmdaib.1.
mv %{buildroot}%{_mandir}/man1/pmdaib.1 %{buildroot}%{_mandir}/man1/pmdaib.1ib

# The site's config is not listed, even as a ghost, so that rpm never replaces or removes it.
find %{buildroot} -mindepth 1 \
	-type d \( -name infiniband -o -name pmdaib -o -name grafana \) -printf '%%%%dir /%%P\n' -o \
	-type d -o \
	-path '%{buildroot}%{_mandir}/*' -printf '/%%P*\n' -o \
	-path '%{buildroot}/etc/*' -printf '%%%%config(noreplace) /%%P\n' -o \
	-printf '/%%P\n' >files

%check
build/pmdaib --check -c config

# An agent that is registered already, ours or PCP's, gets the new program and metric names. That
# must wait for the end of the transaction: pcp-pmda-infiniband is erased after this scriptlet, and
# runs ./Remove as it goes.
%post
. /etc/pcp.env
if grep -qs '^infiniband[[:space:]]' "$PCP_PMCDCONF_PATH"; then
	touch "$PCP_PMDAS_DIR/infiniband/.WasRegistered"
fi

# By now PCP's module, which declares pmcd's domain, is loaded too.
%posttrans
. /etc/pcp.env
if [ -e /etc/selinux/config ] && command -v semodule >/dev/null; then
	semodule -X 200 -i %{policy} ||
		echo "pmdaib: %{policy} is not loaded, so SELinux will deny MADs while it enforces" >&2
fi
cd "$PCP_PMDAS_DIR/infiniband" || exit
if [ -e .WasRegistered ]; then
	# Install would start a pmcd of its own. pmcd's start-up script acts on the mark.
	if ! pminfo -v pmcd.version >/dev/null 2>&1 || ! ./Install </dev/null; then
		touch .NeedInstall
	fi
	rm -f .WasRegistered
fi

# Leaves pmcd with no agent that it cannot start. The config and the saved totals stay.
%preun
[ "$1" = 0 ] || exit 0
systemctl --quiet disable --now pmdaib-events.service 2>/dev/null || :
. /etc/pcp.env
cd "$PCP_PMDAS_DIR/infiniband" || exit 0
if grep -qs '^infiniband[[:space:]]' "$PCP_PMCDCONF_PATH"; then
	if ! pminfo -v pmcd.version >/dev/null 2>&1 || ! ./Remove </dev/null; then
		sed -i '/^infiniband[[:space:]]/d' "$PCP_PMCDCONF_PATH"
		"$PCP_BINADM_DIR/pmnsdel" infiniband
		rm -f "$PCP_VAR_DIR/pmns/infiniband"
	fi
fi
./limit-atop-logging off
rm -f .NeedInstall .WasRegistered help.dir help.pag

%postun
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
	[ "$1" = 0 ] || systemctl try-restart pmdaib-events.service || :
fi
if [ "$1" = 0 ] && [ -e /etc/selinux/config ] && command -v semodule >/dev/null; then
	semodule -X 200 -r pmdaib || :
fi

%files -f files
%license COPYING
%doc README.md CHANGELOG.md docs

%changelog
* Fri Dec 25 2026 The pmdaib developers <pmdaib@example.org> - 1.0.0-1
- First release.
