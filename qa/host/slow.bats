# SPDX-License-Identifier: GPL-2.0-or-later
# A fabric too slow for all its ports to be read within one fetch's wait.

load helpers

# Eight leaves of 32 hosts, and one spine: see qa/mock/fabric.c.
PORTS=$((8 * 2 * (32 + 1)))

teardown() { lab_end; }

is_quiet() {
	pmprobe -v infiniband.agent.mad.{sent,received,timeouts} |
		awk '{ left += NR == 1 ? $3 : -$3 } END { exit NR != 3 || left }'
}

# Adds the ports that have a value in one more fetch, and holds once all have had one.
all_have_been_read() {
	wait_for is_quiet || return
	values port.total.errors.symbol | cut -f 1 >"$LAB/fetched"
	cat "$LAB/fetched" >>"$LAB/read"
	wc -l <"$LAB/fetched" >>"$LAB/counts"
	same "$(sort -u "$LAB/read" | wc -l)" $PORTS "ports read by fetches of $(paste -s "$LAB/counts")"
}

@test "no port misses the deadline of every fetch" {
	host_init
	export MOCK_SLOW=$LAB/slow
	model mlx5_0:1
	device mlx5_0 InfiniBand
	discover 'interval 1h'
	eventually has_count port.total.errors.symbol $PORTS
	touch "$MOCK_SLOW"
	# For longer than readings are shared between fetches.
	sleep 0.2
	eventually all_have_been_read
	between 1 "$(sort -n "$LAB/counts" | tail -n 1)" $((PORTS - 1)) 'the most ports in one fetch'
}
