# SPDX-License-Identifier: GPL-2.0-or-later
# Stands in for PCP's own RPM, which has the same files as its Debian package, does not own the
# config, and runs ./Remove when it is erased.
Name: pcp-pmda-infiniband
Version: 7.2.0
Release: 1
Summary: Stand-in
License: GPL-2.0-or-later

%description

%install
cp -a %{theirs}/usr %{theirs}/var %{buildroot}
rm -r %{buildroot}/usr/share

%preun
[ "$1" != 0 ] || (cd /var/lib/pcp/pmdas/infiniband && ./Remove)

%files
/usr/lib/pcp/pmdas/infiniband
/var/lib/pcp/pmdas/infiniband
