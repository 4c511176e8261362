# SPDX-License-Identifier: GPL-2.0-or-later
# The installed agent on a real kernel with Soft-RoCE.

load helpers

PORT=/sys/class/infiniband/rxe0/ports/1

# add_rxe N
add_rxe() {
	ip link add "d$1" type dummy
	ip address add "192.0.2.$(($1 + 1))/32" dev "d$1"
	ip link set "d$1" up
	rdma link add "rxe$1" type rxe netdev "d$1"
	open_verbs
}

setup_file() {
	load_modules crc32_generic dummy ib_umad ib_uverbs rdma_ucm rdma_rxe
	lab_init
	add_rxe 0
	install_agent
}

@test "pmdaroot has started the agent, and the agent is not root" {
	local agent

	becomes port.state rxe0:1 Active
	agent=$(pgrep -P "$(pgrep -x pmdaroot)" -x pmdaib)
	same "$(awk '$1 == "Uid:" { print $2, $3, $4 }' "/proc/$agent/status")" "$(id -u pcp) $(id -u pcp) $(id -u pcp)"
	has port.source rxe0:1 sysfs
	has port.link_layer rxe0:1 Ethernet
	has port.netdev_name rxe0:1 d0
	same "$(pgrep -P "$agent" -l | cut -d ' ' -f 2)" pmdaib-keeper
}

listens() { ss -Hltn | grep -q ':18515 '; }

serve_pingpong() {
	spawn server ibv_rc_pingpong -d rxe0 -g 1 -n 20
	wait_for listens
}

same_resources() {
	same "$(pminfo -f infiniband.hca.res | awk -F '[. ]' '/^infiniband/ { name = $4 } /value/ { print name, $NF }' | sort)" \
		"$(rdma res show rxe0 | cut -d ' ' -f 3- | xargs -n 2 | sort)"
}

same_hw_counters() {
	same "$(values port.hw_counter | sort)" \
		"$(cd "$PORT/hw_counters" && grep . -- * | sed '/^lifespan/d; s/:/\t/; s/^/rxe0:1::/' | sort)"
}

@test "hca.res equals rdma res show while a queue pair is open" {
	local before

	before=$(value hca.res.qp rxe0)
	serve_pingpong
	eventually same_resources
	has hca.res.qp rxe0 $((before + 1))
	stop server
	becomes hca.res.qp rxe0 "$before"
}

@test "port.hw_counter equals sysfs after real traffic" {
	serve_pingpong
	ibv_rc_pingpong -d rxe0 -g 1 -n 20 127.0.0.1
	between 40 "$(<"$PORT/hw_counters/sent_pkts")" 1e9
	eventually same_hw_counters
}

# No fetch sees the link down, so only the events can have told the agent.
@test "link down and up are seen through verbs events" {
	has port.link.changes rxe0:1 0
	ip link set d0 down
	wait_for grep -q DOWN "$PORT/state"
	ip link set d0 up
	wait_for grep -q ACTIVE "$PORT/state"
	becomes port.link.changes rxe0:1 2

	ip link set d0 down
	becomes port.link.lost rxe0:1 1
	ip link set d0 up
	becomes port.state rxe0:1 Active
}

# The instance domain itself: a device that stayed in it would have no values either.
has_devices() { same "$(pmprobe -fI infiniband.hca.type | cut -d ' ' -f 3- | tr -d '"')" "$*"; }

@test "a device that is added, renamed and deleted comes and goes" {
	add_rxe 1
	becomes port.netdev_name rxe1:1 d1
	rdma dev set rxe1 name other
	eventually has_instances port.state other:1 rxe0:1
	rdma link delete other
	eventually has_instances hca.type rxe0
	eventually has_devices rxe0
}

no_agent_runs() { ! pgrep -r R,S,D pmdaib; }

@test "Remove takes the agent out" {
	(cd /var/lib/pcp/pmdas/infiniband && ./Remove </dev/null)
	eventually no_agent_runs
}
