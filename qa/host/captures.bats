# SPDX-License-Identifier: GPL-2.0-or-later
# sysfs trees captured on real hosts, from $PMDAIB_TEST_DATA/sysfs: each value against its file,
# and each finding against the file that justifies it.

load helpers

setup() { host_init; }
teardown() { lab_end; }

# matches METRIC FILE [FACTOR]: for every port; and where there is no file, there is no value.
matches() {
	local folder file wide

	for folder in "$SYSFS"/*/ports/*; do
		file=$folder/counters/$2
		[[ ! -d $folder/counters_ext || ! $2 =~ _(data|packets)$ ]] ||
			for wide in "$folder/counters_ext/"{"$2_64","port_$2"}; do [ ! -f "$wide" ] || file=$wide; done
		folder=${folder#"$SYSFS"/}
		! grep -qs '^[0-9]' "$file" || printf '%s\t%s\n' "${folder/\/ports\//:}" $(($(<"$file") * ${3:-1}))
	done | sort | diff - <(values "port.$1" | sort) || fail "in $1"
}

# matches_text METRIC FILE: for every device.
matches_text() {
	(cd "$SYSFS" && grep -H . ./*/"$2") | sed -E 's,^\./([^/]*)/[^:]*:,\1\t,' | sort | diff - <(values "$1" | sort)
}

# capture NAME PORTS
capture() {
	local file=${PMDAIB_TEST_DATA:-}/sysfs/$1.tgz pair

	[ -f "$file" ] || skip "PMDAIB_TEST_DATA has no sysfs/$1.tgz"
	tar -xzf "$file" -C "$IB_STATSPATH" --no-same-owner
	chmod -R u+w,a+rX "$IB_STATSPATH"
	configure local 'interval 200ms'
	agent_start
	eventually has_count port.state "$2"
	matches in.bytes port_rcv_data 4
	matches out.bytes port_xmit_data 4
	for pair in in.packets=port_rcv_packets out.packets=port_xmit_packets out.wait=port_xmit_wait \
		in.ucast_packets=unicast_rcv_packets out.ucast_packets=unicast_xmit_packets \
		in.mcast_packets=multicast_rcv_packets out.mcast_packets=multicast_xmit_packets \
		in.errors.drop=port_rcv_switch_relay_errors in.errors.filter=port_rcv_constraint_errors \
		in.errors.local=port_rcv_errors in.errors.remote=port_rcv_remote_physical_errors \
		out.errors.drop=port_xmit_discards out.errors.filter=port_xmit_constraint_errors \
		total.errors.link=link_downed total.errors.recover=link_error_recovery \
		total.errors.integrity=local_link_integrity_errors total.errors.vl15=VL15_dropped \
		total.errors.overrun=excessive_buffer_overrun_errors total.errors.symbol=symbol_error; do
		matches "${pair%=*}" "${pair#*=}"
	done
	matches_text hca.fw_ver fw_ver
	matches_text hca.board_id board_id
	matches_text hca.ca_type hca_type
	(cd "$SYSFS" && grep -H . ./*/ports/*/rate) | sed -E 's,^\./([^/]*)/ports/([0-9]+)/rate:([0-9]+).*,\1:\2\t\3,' |
		sort | diff - <(values port.rate | sort)
	(cd "$SYSFS" && find . -path '*/hw_counters/*' ! -name lifespan -exec grep -H . {} +) |
		sed -E 's,^\./([^/]*)/ports/([0-9]+)/hw_counters/([^:]*):,\1:\2::\3\t,' |
		sort | diff - <(values port.hw_counter | sort)
}

@test "eight NDR ports and a RoCE bond" {
	capture gpud-h100 9
	has port.link.generation mlx5_0:1 NDR
	only port.link_layer Ethernet mlx5_bond_0:1
	# Every port has excessive_buffer_overrun_errors at 15, and mlx5_1 has link_downed at 255 too.
	eventually has_judged 9
	eventually finds mlx5_0:1::saturated=0 mlx5_1:1::saturated=1 mlx5_{4,5,6,7,8,9,bond_0}:1::saturated=0
}

@test "an iWARP device, and an mlx4 with counters_ext" {
	capture node_exporter 3
	has port.counters.saturated mlx4_0:1 1
	# Its port_xmit_wait is at 4294967295.
	eventually has_judged 3
	eventually finds mlx4_0:1::saturated=0
}
