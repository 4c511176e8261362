# SPDX-License-Identifier: GPL-2.0-or-later
# The shape of a four-plane fabric. Unlike on a real one, each plane's port has its own GUID and LID.

bats_require_minimum_version 1.5.0
load helpers

setup() { lab_init; }
teardown() { lab_end; }

# Two leaves and a spine of four chips each, which ports 145 and 146 join in a ring, and four hosts
# with a port on each plane. To ibsim the chips are leaf0 to leaf11.
four_planes() {
	local names=(left right top) options=() plane box host chip

	for plane in 0 1 2 3; do
		for box in 0 1 2; do
			chip=leaf$((4 * box + plane))
			options+=(--describe "$chip" "MF0;${names[box]}:Q3400_RA/U$((plane + 1))")
			options+=(--cable "$chip:145" "leaf$((4 * box + (plane + 1) % 4)):146" 1xHDR)
		done
		for host in 0 1 2 3; do
			chip=leaf$((4 * (host / 2) + plane))
			options+=(--cable "host$host:$((plane + 1))" "$chip:$((host % 2 + 1))" 1xHDR)
			options+=(--cable "$chip:$((73 + host % 2))" "leaf$((8 + plane)):$((host + 1))" 1xHDR)
		done
	done
	fabric 0 0 0 "${options[@]}"
}

@test "a four-plane cable, a plane and a four-chip switch are one finding each" {
	four_planes
	discover 'interval 1s' 'names short'
	all_judged
	sim 'Unlink "leaf0"[74]' 'Unlink "leaf1"[74]' 'Unlink "leaf2"[74]' 'Unlink "leaf3"[74]' 'Unlink "leaf2"[2]'
	eventually has_instances finding.severity left:74::down left_U3:2::degraded
	sim 'Unlink "leaf4"' 'Unlink "leaf5"' 'Unlink "leaf6"' 'Unlink "leaf7"'
	eventually has_instances finding.severity left:74::down left_U3:2::degraded right_chassis::switch_down
	same "$(pminfo -fx infiniband.history.all | grep -c '"began"')" 3 'findings that have begun'

	run -1 pcp-infiniband --hosts 'host[2-3]'
	contains "$output" 'the switch is down, with all its 4 chips; it cuts off 2 hosts: host2 host3'
	contains "$(pcp-infiniband node right_U3)" 'all its 4 chips'
	contains "$(pcp-infiniband events top_U4:2)" 'the link is down, on all 4 planes'
	pcp-infiniband ack right_U2
	pcp-infiniband ack top_U3:2::down
	only finding.acknowledged 1 left:74::down right_chassis::switch_down
}
