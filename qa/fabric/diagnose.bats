# SPDX-License-Identifier: GPL-2.0-or-later
# pmdaib --diagnose against ibsim and OpenSM. qa/host/diagnose.bats has the faults.

load helpers
load ../host/diagnose

setup_file() {
	lab_init
	# The sysfs of ibsim's shim has a wrong rate for HDR.
	"$ROOT/qa/lab/topology" 1 1 4 | sed 's/4xHDR/4xQDR/; s/# "leaf0" base/# "a\x1b[2Jb" base/' >"$LAB/topology"
	sim_start "$LAB/topology"
	sm_start
}

teardown_file() { lab_end; }

@test "a sound host has no fault, beside a running agent, and a description stays text" {
	discover
	diagnoses 0
	says works "ibsim0:1 link: active, with LID $(portinfo host0:1 Lid)$"
	says works "ibsim0:1 SMPs to the fabric: .* of $(nodeinfo leaf0:1 Guid), \"a\?\[2Jb\"$"
	says works 'ibsim0:1 PortInfo against sysfs: the same state, LID and rate'
	says works "ibsim0:1 PerfMgt to the fabric: port 1 of LID $(portinfo leaf0:0 Lid) "
	same "$(grep -c '^works .* SA .*Record: answered$' <<<"$REPORT")" 5 "$REPORT"
	never_dropped
}
