# SPDX-License-Identifier: GPL-2.0-or-later
# Installing for real, in a throw-away overlay of this machine. "make check-package" runs this.

load ../fabric/helpers
load helpers

@test "lintian reports no error" { lintian --fail-on error "$DEB"; }
@test "the package takes the place of PCP's agent, keeps its config, and leaves cleanly" { sandboxed from_package; }
@test "a clone installs with make install, and leaves cleanly" { sandboxed from_clone; }
