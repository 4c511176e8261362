# SPDX-License-Identifier: GPL-2.0-or-later
# Installing for real, in a throw-away overlay of this machine. "make check-package" runs this.

load ../fabric/helpers

DEB=$(echo "$BUILD"/deb/pmdaib_*.deb)

# sandboxed SCENARIO: with its own files, processes and network.
sandboxed() {
	[ "$(id -u)" = 0 ] || skip 'needs root, for an overlay of /'
	DEB=$DEB unshare -pfmnu --kill-child "$BATS_TEST_DIRNAME/sandbox" "$BATS_TEST_TMPDIR" "$1" </dev/null 3>&-
}

@test "lintian reports no error" { lintian --fail-on error "$DEB"; }
@test "the package takes the place of PCP's agent, keeps its config, and leaves cleanly" { sandboxed from_package; }
@test "a clone installs with make install, and leaves cleanly" { sandboxed from_clone; }
