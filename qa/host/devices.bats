# SPDX-License-Identifier: GPL-2.0-or-later
# Hosts with very many devices, multi-plane adapters, and drivers that count traffic in their own way.

load helpers

setup() { host_init; }
teardown() { lab_end; }

# driver NAME FILE=TEXT...: a device with no counters folder, and these files in hw_counters.
driver() {
	local files=("${@:2}")

	device "$1" Ethernet 'ports/1/rate=100 Gb/sec (4X EDR)' "${files[@]/#/ports/1/hw_counters/}"
}

# tops PORT: it is among the busiest, while its bytes rise.
tops() {
	local top

	pcp-infiniband top -s 1 -t 0.5 >"$LAB/top" &
	top=$!
	while kill -0 $top 2>/dev/null; do
		put "$SYSFS/${1%:*}/ports/1/hw_counters" "tx_bytes=${EPOCHREALTIME/[.,]/}"
		sleep 0.1
	done
	wait $top && contains "$(cat "$LAB/top")" "$1"
}

@test "traffic comes from hw_counters where there is no counters folder, and top shows it" {
	local name

	driver efa {tx_bytes=4000,rx_bytes=8000,tx_pkts=10,rx_pkts=20}
	driver mana {tx_bytes=4000,rx_bytes=8000,tx_packets=10,rx_packets=20}
	driver erdma {tx_bytes_cnt=4000,rx_bytes_cnt=8000,tx_packets_cnt=10,rx_packets_cnt=20}
	driver erdma_hw hw_{tx_bytes_cnt=4000,rx_bytes_cnt=8000,tx_packets_cnt=10,rx_packets_cnt=20}
	driver irdma ip4{OutOctets=3001,InOctets=6000,OutPkts=7,InPkts=15} \
		ip6{OutOctets=999,InOctets=2000,OutPkts=3,InPkts=5}
	driver ionic tx_rdma_{ucast_bytes=3000,mcast_bytes=1000,ucast_pkts=10} \
		rx_rdma_{ucast_bytes=8000,ucast_pkts=19,mcast_pkts=1}
	driver rxe {sent_bytes=4000,rcvd_bytes=8000,sent_pkts=10,rcvd_pkts=20}
	driver hns tx_pkt=10 rx_pkt=20
	driver both tx_bytes=4 ../counters/port_xmit_data=1000
	agent_start
	for name in efa mana erdma erdma_hw irdma ionic rxe; do
		becomes port.out.bytes $name:1 4000
		has port.in.bytes $name:1 8000
	done
	only port.out.packets 10 {efa,erdma,erdma_hw,hns,ionic,irdma,mana,rxe}:1
	only port.in.packets 20 {efa,erdma,erdma_hw,hns,ionic,irdma,mana,rxe}:1
	has_none port.out.bytes hns:1
	has port.out.bytes both:1 4000
	has port.hw_counter efa:1::tx_bytes 4000

	put "$SYSFS/efa/ports/1/hw_counters" tx_bytes=$((2 ** 40))
	becomes port.out.bytes efa:1 $((2 ** 40))
	eventually tops efa:1
}

@test "a multi-plane port has the rate of all its planes, and is degraded when one is lost" {
	local plane

	model mlx5_0:1.gsi smi0:{1..4}.smi
	wait_for test -S "$MOCK_PORTS/smi0:4.smi"
	device mlx5_0 InfiniBand 'ports/1/rate=800 Gb/sec (4X XDR)'
	device smi0 InfiniBand
	for plane in 2 3 4; do
		cp -r "$SYSFS/smi0/ports/1" "$SYSFS/smi0/ports/$plane"
	done
	discover local 'interval 1s'
	becomes port.rate mlx5_0:1 800
	becomes port.total.errors.symbol host3:1 1
	has port.source mlx5_0:1 extended
	has port.peer.instance mlx5_0:1 leaf0:1
	# The model's EDR host is the odd one out.
	eventually finds leaf0:4::degraded=1

	put "$SYSFS/mlx5_0" 'ports/1/rate=400 Gb/sec (2X XDR)'
	becomes port.rate mlx5_0:1 400
	eventually finds {leaf0:4,mlx5_0:1}::degraded=1
}

# many COUNT BLOCKING: RoCE devices, of which the first BLOCKING never answer a read of a port.
many() {
	python3 - "$SYSFS" "$@" <<-'END'
		import os, sys
		files = {"state": "4: ACTIVE", "rate": "100 Gb/sec (4X EDR)"}
		for counter in "port_rcv_data symbol_error link_downed port_rcv_errors".split():
		    files["counters/" + counter] = 1
		for number in range(int(sys.argv[2])):
		    port = f"{sys.argv[1]}/mlx5_{number}/ports/1"
		    os.makedirs(port + "/counters")
		    print("Ethernet", file=open(port + "/link_layer", "w"))
		    for name, text in files.items():
		        if number < int(sys.argv[3]):
		            os.mkfifo(f"{port}/{name}")
		        else:
		            print(text, file=open(f"{port}/{name}", "w"))
	END
}

@test "of 500 devices 30 hang: threads are bounded, the rest have values, and none is unreachable" {
	many 500 30
	agent_start
	eventually has_count port.in.bytes 470
	eventually has_count port.reachable 470
	only port.reachable 0
	between 30 "$(awk '/^Threads/ { print $2 }' "/proc/$(agent_pid)/status")" 133 threads
	becomes health.unjudged '' 30
	finds
}
