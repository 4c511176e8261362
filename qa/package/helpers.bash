# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

DEB=$(echo "$BUILD"/deb/pmdaib_*.deb)
RPM=$(echo "$BUILD"/rpm/pmdaib-[0-9]*.rpm)

# sandboxed SCENARIO: with its own files, processes and network.
sandboxed() {
	[ "$(id -u)" = 0 ] || skip 'needs root, for an overlay of /'
	DEB=$DEB RPM=$RPM unshare -pfmnu --kill-child "$BATS_TEST_DIRNAME/sandbox" "$BATS_TEST_TMPDIR" "$1" </dev/null 3>&-
}
