# SPDX-License-Identifier: GPL-2.0-or-later
# The host's own port while it refuses MADs. By MAD, it has 1 symbol error, 3 drops and 13 words
# sent: see qa/mock/fabric.c. Its file of words sent has another origin, as a driver's may.

load helpers

PORT=mlx5_0:1

setup() {
	host_init
	model $PORT
	device mlx5_0 InfiniBand 'ports/1/rate=400 Gb/sec (4X NDR)' \
		ports/1/{lid=0x2,sm_lid=0x4,sm_sl=0,pkeys/0=0xffff} \
		ports/1/counters/{symbol_error=1,link_downed=3,port_xmit_data=9000}
	SETTINGS=(local 'interval 500ms' 'timeout 200')
	configure "${SETTINGS[@]}"
}

teardown() { lab_end; }

files() { put "$SYSFS/mlx5_0/ports/1" "$@"; }

start_by_mad() {
	agent_start
	becomes port.source $PORT extended
	becomes port.out.bytes $PORT $((13 * 4))
}

# send WORDS: that many since the start.
send() {
	put "$MOCK_PORTS" "sent=$1"
	files "counters/port_xmit_data=$((9000 + $1))"
}

sysfs_goes_on() {
	becomes port.source $PORT sysfs
	becomes port.out.bytes $PORT $((13 * 4))
	send 500
	becomes port.out.bytes $PORT $((513 * 4))
	has port.total.errors.symbol $PORT 1
	has port.reachable $PORT 1
}

mads_go_on() {
	becomes port.source $PORT extended
	becomes port.out.bytes $PORT $((513 * 4))
	send 600
	becomes port.out.bytes $PORT $((613 * 4))
	has port.total.errors.symbol $PORT 1
	has port.counters.foreign_resets $PORT 0
	logs 0 unreachable
}

link_stays() {
	for _ in {1..20}; do
		has port.link.up $PORT "$1"
	done
}

no_link_finding() { ! values finding.severity | grep -E '::(down|unreachable)'; }

@test "an M_Key is set after the start, and then given to the agent" {
	start_by_mad
	put "$MOCK_PORTS" mkey=0x5ec2e7
	sysfs_goes_on
	link_stays 1
	has port.rate $PORT 400
	eventually logs 1 'does not answer SMPs any more.*so it has a new M_Key.*mkey FILE'
	no_link_finding

	(umask 077 && echo 0x5ec2e7 >"$LAB/key")
	configure "${SETTINGS[@]}" "mkey $LAB/key"
	mads_go_on
	logs 1 M_Key
	logs 1 'answers SMPs again'
}

# Findings show that the agent has read sysfs by itself: a fetch of traffic would read the file.
@test "traffic that no client asks for is counted from the change of source on" {
	start_by_mad
	put "$MOCK_PORTS" mkey=0x5ec2e7
	eventually logs 1 'does not answer SMPs any more'
	files 'state=1: DOWN'
	eventually finds $PORT::down=2
	files 'state=4: ACTIVE'
	eventually no_link_finding
	send 500
	becomes port.out.bytes $PORT $((513 * 4))
}

@test "a limited member is named, and has values from the start" {
	files pkeys/0=0x7fff
	touch "$MOCK_PORTS/no-perfmgt"
	agent_start
	becomes port.out.bytes $PORT $((9000 * 4))
	link_stays 1
	eventually logs 1 'limited member of the default partition: make it a full member'
	eventually has_judged 1
	finds
	logs 0 'PM key|M_Key|unreachable'
}

@test "PerfMgt falls silent, and totals go on across a restart with each source" {
	start_by_mad
	touch "$MOCK_PORTS/no-perfmgt"
	sysfs_goes_on
	link_stays 1
	eventually logs 1 'does not answer PerfMgt.*PM key'
	logs 0 'limited|M_Key|unreachable'

	pmcd_stop
	rm "$MOCK_PORTS/no-perfmgt"
	agent_start
	mads_go_on

	pmcd_stop
	touch "$MOCK_PORTS/no-perfmgt"
	agent_start
	becomes port.source $PORT sysfs
	becomes port.out.bytes $PORT $((613 * 4))
	has port.total.errors.symbol $PORT 1
}

@test "the cable is pulled, and put back" {
	start_by_mad
	files 'state=1: DOWN'
	touch "$MOCK_PORTS/cable-out"
	becomes port.link.up $PORT 0
	sysfs_goes_on
	link_stays 0
	eventually finds $PORT::down=2

	files 'state=4: ACTIVE'
	rm "$MOCK_PORTS/cable-out"
	mads_go_on
	link_stays 1
	logs 1 'is not active'
	logs 0 'PerfMgt|M_Key'
}
