# SPDX-License-Identifier: GPL-2.0-or-later
# Local ports that are read from sysfs, and whatever can be wrong with their files.

load helpers

setup() { host_init; }
teardown() { lab_end; }

# roce NAME [FILE=TEXT...]
roce() {
	device "$1" Ethernet 'ports/1/rate=100 Gb/sec (4X EDR)' ports/1/counters/port_rcv_data=1000 \
		ports/1/counters/symbol_error=7 "${@:2}"
}

@test "a RoCE port is served under the same names, whatever the device is called" {
	roce ibp152s0f0 ports/1/gid_attrs/ndevs/0=ens1f0 ports/1/hw_counters/lifespan=10 \
		ports/1/hw_counters/np_cnp_sent=5 'ports/1/hw_counters/odd "name"=6' hw_counters/total_q=8
	agent_start
	becomes port.in.bytes ibp152s0f0:1 4000
	has port.source ibp152s0f0:1 sysfs
	has port.total.errors.symbol ibp152s0f0:1 7
	has port.link_layer ibp152s0f0:1 Ethernet
	has port.link.bandwidth ibp152s0f0:1 12500000000
	has port.netdev_name ibp152s0f0:1 ens1f0
	has port.hw_counter ibp152s0f0:1::np_cnp_sent 5
	has port.hw_counter ibp152s0f0:0::total_q 8
	has_count port.hw_counter 3
	contains "$(pminfo -l infiniband.port.hw_counter)" '"counter":"odd \"name\"","device":"ibp152s0f0"'

	put "$SYSFS/ibp152s0f0/ports/1" counters/symbol_error=2
	becomes port.total.errors.symbol ibp152s0f0:1 9
	has port.counters.foreign_resets ibp152s0f0:1 1
}

@test "IPoIB's interface, CM counters in both places, and mlx4's diagnostics" {
	device mlx4_0 InfiniBand ports/2/link_layer=InfiniBand device/net/ib0/dev_port=0 device/net/ib1/dev_port=1 \
		device/net/ib0.8001/dev_port=0 device/net/ib0.8001/parent=ib0 \
		ports/1/cm_tx_retries/req=3 ports/1/hw_counters/sq_num_tree=4
	put "${SYSFS}_cm/mlx4_0/2" cm_rx_msgs/sidr_rep=5
	agent_start
	becomes port.netdev_name mlx4_0:1 ib0
	has port.netdev_name mlx4_0:2 ib1
	has port.cm.tx_retries.req mlx4_0:1 3
	has port.cm.rx_msgs.sidr_rep mlx4_0:2 5
	has port.diag.sq.tree mlx4_0:1 4
	has_none port.diag.sq.tree mlx4_0:2
}

@test "\"N/A (no PMA)\" or a failing read costs that one value" {
	roce mlx5_0 'ports/1/counters/link_downed=N/A (no PMA)' ports/1/counters/port_rcv_errors/is=a-folder
	agent_start
	becomes port.total.errors.symbol mlx5_0:1 7
	has_none port.total.errors.link mlx5_0:1
	has_none port.in.errors.local mlx5_0:1
	has port.in.bytes mlx5_0:1 4000
	logs 1 'has no value'
	put "$SYSFS/mlx5_0/ports/1" counters/link_downed=2
	becomes port.total.errors.link mlx5_0:1 2
}

# count_reads FILE TEXT: each read of it gives TEXT, and adds a line to $LAB/reads.
count_reads() {
	rm -f "$1"
	mkfifo "$1"
	: >"$LAB/reads"
	# shellcheck disable=SC2016 # for the inner shell
	spawn reader bash -c 'trap "" PIPE; while echo "$1" >"$0"; do echo >>reads; sleep 0.02; done' "$1" "$2"
}

reads() { wc -l <"$LAB/reads"; }

@test "a failing file is retried ever more rarely, by fetches and in the background together" {
	local began=$SECONDS

	roce mlx5_0
	count_reads "$SYSFS/mlx5_0/ports/1/counters/link_downed" 'N/A (no PMA)'
	configure local 'interval 100ms'
	agent_start
	eventually test -s "$LAB/reads"
	pmval -r -t 0.15 -s 25 infiniband.port.total.errors.link >/dev/null
	# After 0, 1, 3, 7 and 15 s.
	between 1 "$(reads)" "$(awk -v s=$((SECONDS - began + 2)) 'BEGIN { print 1 + log(s) / log(2) }')"
}

@test "a file that neither judging nor a fetch needs is not read" {
	roce mlx5_0
	count_reads "$SYSFS/mlx5_0/ports/1/counters/port_xmit_packets" 5
	configure local 'interval 100ms'
	agent_start
	eventually has_judged 1
	becomes port.in.bytes mlx5_0:1 4000
	same "$(reads)" 0
	becomes port.out.packets mlx5_0:1 5
}

@test "with no counters, board_id or hca_type, what exists is exported" {
	device efa_0 Unknown fw_ver=1.2
	agent_start
	becomes port.state efa_0:1 Active
	has hca.fw_ver efa_0 1.2
	has_none hca.board_id efa_0
	has_none hca.ca_type efa_0
	has_none port.in.bytes efa_0:1
	logs 0 Warning
}

@test "the first port is Ethernet: sysfs there, and MADs only on the InfiniBand one" {
	model mlx5_0:1 mlx5_1:1
	roce mlx5_0
	device mlx5_1 InfiniBand ports/1/counters/symbol_error=99 ports/1/cm_tx_msgs/req=3
	configure local 'far 0x0002c90300000401 1 via mlx5_1:1'
	agent_start
	becomes port.total.errors.symbol far 1
	has port.total.errors.symbol mlx5_1:1 1
	has port.total.errors.symbol mlx5_0:1 7
	only port.source sysfs mlx5_0:1
	has_instances subnet.sm.lid mlx5_1:1
	has_instances port.cm.tx_msgs.req mlx5_1:1
}

@test "an InfiniBand port that cannot be opened is read from sysfs, with one log line" {
	device mlx5_0 InfiniBand ports/1/counters/symbol_error=99 ports/1/lid=0x1f
	agent_start
	becomes port.total.errors.symbol mlx5_0:1 99
	has port.lid mlx5_0:1 31
	has port.guid mlx5_0:1 "$(as_guid 0x0002c90300000101)"
	logs 1 'cannot be opened for MADs'
}

@test "mlx5_0 takes GSI and smi1 takes SMI: they are paired by port GUID" {
	model mlx5_0:1.gsi smi1:1.smi
	device mlx5_0 InfiniBand
	device smi1 InfiniBand
	discover local
	becomes port.total.errors.symbol host3:1 1
	has port.source mlx5_0:1 extended
	has port.peer.instance mlx5_0:1 leaf0:1
	has_none port.number smi1:1
}

@test "no InfiniBand at all: no instances, and one log line" {
	rmdir "$SYSFS"
	agent_start
	agent_ready
	has_count hca.numports 0
	has_count port.number 0
	logs 1 '(Info|Warning):'
}

@test "devices appear, are renamed and vanish" {
	agent_start
	agent_ready
	roce rocep1s0
	becomes port.in.bytes rocep1s0:1 4000
	mv "$SYSFS/rocep1s0" "$SYSFS/fast0"
	eventually has_instances port.in.bytes fast0:1
	has_instances hca.type fast0
	rm -r "$SYSFS/fast0"
	eventually has_count port.number 0
	never_dropped
}

@test "an excluded device is never read" {
	roce mlx5_0
	roce mlx5_bond_0
	count_reads "$SYSFS/mlx5_bond_0/ports/1/link_layer" Ethernet
	configure local 'exclude *bond*'
	agent_start
	eventually has_instances port.in.bytes mlx5_0:1
	pminfo -f infiniband >"$LAB/all"
	same "$(grep -c bond "$LAB/all") $(reads)" '0 0'
	configure local
	eventually test -s "$LAB/reads"
}

@test "a file that blocks for ever costs its own value, and all else keeps updating" {
	local round

	roce mlx5_0
	roce mlx5_1
	mkfifo "$SYSFS/mlx5_0/ports/1/counters/link_downed" "$SYSFS/mlx5_0/fw_ver"
	agent_start
	for round in 8 9 10; do
		put "$SYSFS" mlx5_{0,1}/ports/1/counters/symbol_error="$round"
		pminfo -f infiniband >/dev/null
		eventually only port.total.errors.symbol "$round" mlx5_0:1 mlx5_1:1
		has_none port.total.errors.link mlx5_0:1
	done
	logs 1 'reading it blocks'
	never_dropped
}

@test "what sysfs counted while the agent was stopped is judged, but not the drops of a reboot" {
	local counters=ports/1/counters name

	for name in booted damaged flapping; do
		roce $name $counters/link_downed=0
	done
	configure local 'interval 500ms'
	agent_start
	all_judged
	pmcd_stop
	put "$SYSFS/booted" $counters/link_downed=5 $counters/port_rcv_data=10
	put "$SYSFS/damaged" $counters/symbol_error=5000
	put "$SYSFS/flapping" $counters/link_downed=5
	agent_start
	becomes finding.severity damaged:1::errors 1
	becomes finding.severity flapping:1::flapping 2
	all_judged
	same "$(instances finding.severity | sort | xargs)" 'damaged:1::errors flapping:1::flapping'
}
