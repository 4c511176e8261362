# SPDX-License-Identifier: GPL-2.0-or-later
# What ibsim cannot serve, through pmcd from the modelled fabric: see qa/mock/fabric.c.

load helpers

setup_file() {
	host_init
	model mlx5_0:1 -- 'x","hostname":"y' $'a\e[2J\nb\xff\\' "$(printf %064d 7)"
	device mlx5_0 InfiniBand
	discover 'collect detail vl fec'
}

teardown_file() { lab_end; }

@test "NDR and XDR" {
	has port.rate leaf0:1 400
	has port.link.generation leaf0:1 NDR
	has port.rate leaf0:3 800
	has port.linkspeed leaf0:3 '200.0 Gbps'
	has port.link.bandwidth leaf0:3 100000000000
}

@test "64-bit error counters, QP1 drops and Reed-Solomon FEC" {
	becomes port.total.errors.symbol host2:1 1
	has port.total.errors.qp1 host2:1 18
	has_none port.total.errors.qp1 host3:1
	has port.fec.corrected_blocks host2:1 49
	has port.fec.uncorrectable_blocks host2:1 50
	has port.fec.corrected_symbols host2:1 51
}

@test "FEC by lane is summed" {
	becomes port.fec.corrected_blocks host3:1 $((12 * (52 + 63) / 2))
	has port.fec.uncorrectable_blocks host3:1 $((12 * (64 + 75) / 2))
	has_none port.fec.corrected_symbols host3:1
}

@test "worst counts uncorrectable blocks as errors on EDR, and not on XDR" {
	local port sum counter

	for port in host2:1 host3:1; do
		sum=0
		for counter in total.errors.{symbol,recover,integrity,overrun} in.errors.local; do
			sum=$((sum + $(value "port.$counter" "$port")))
		done
		[ "$port" = host2:1 ] || sum=$((sum + 12 * (64 + 75) / 2))
		contains "$(pcp-infiniband worst --json | python3 -c 'import json, sys
for link in json.load(sys.stdin)["links"]: print(link["port"], link["errors"], end=";")')" "$port $sum;"
	done
}

# label INSTANCE NAME: as a JSON parser reads it.
label() {
	pminfo -l infiniband.port.number | sed -n "s/.* or \"$1\"\\] labels //p" |
		python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$2"
}

@test "a description stays one label's text, and the name is plain ASCII" {
	local long

	long=$(printf %064d 7)
	same "$(label x_hostname_y:1 node)" 'x","hostname":"y'
	same "$(label x_hostname_y:1 hostname)" "$(hostname)"
	same "$(label leaf0:1 peer_node)" 'x","hostname":"y'
	same "$(label a_2J_b:1 node)" "a?[2J?b?\\"
	same "$(label "$long-0002c90300000600:1" node)" "$long"
	[ -z "$(instances port.number | tr -d 'A-Za-z0-9_.: -')" ]
}
