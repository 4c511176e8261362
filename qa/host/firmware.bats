# SPDX-License-Identifier: GPL-2.0-or-later
# Two adapters, of which one has hung or slow firmware: see qa/mock/umad.c.

load helpers

# The port GUID of the model's host3, whose symbol error counter holds 1.
REMOTE=0x0002c90300000401
NAMED='mlx5_0:1.*firmware is hung or slow'

setup() {
	host_init
	model mlx5_0:1 second:1
	wait_for test -S "$MOCK_PORTS/second:1"
	device mlx5_0 InfiniBand
	device second InfiniBand node_guid=0002:c903:0000:0200 \
		ports/1/gids/0=fe80:0000:0000:0000:0002:c903:0000:0201
}

teardown() {
	rm -f "$MOCK_PORTS"/*.hang
	lab_end
}

# Holds once the log names the adapter. Each try notes whether the sound one had a value.
is_named() {
	has port.state second:1 Active || touch "$LAB/missed"
	logs 1 "$NAMED"
}

# costs_only_itself FAULT
costs_only_itself() {
	discover local 'interval 1s' "far $REMOTE 1 via mlx5_0:1"
	becomes port.total.errors.symbol far 1
	becomes port.state second:1 Active
	touch "$MOCK_PORTS/mlx5_0:1.$1"
	eventually is_named
	[ ! -e "$LAB/missed" ]
	rounds 1
	becomes port.total.errors.symbol far 1
	becomes port.total.errors.symbol host2:1 1

	rm "$MOCK_PORTS/mlx5_0:1.$1"
	eventually logs 1 'mlx5_0:1.*firmware answers again'
	becomes port.total.errors.symbol mlx5_0:1 1
	logs 1 "$NAMED"
	logs 1 Warning
}

@test "hung firmware is named once, and remote ports are read through the other adapter" {
	costs_only_itself hang
}

@test "so is firmware that takes 400 ms" {
	costs_only_itself slow
}

@test "an adapter that hangs while it is opened holds up neither the other, nor a reload" {
	touch "$MOCK_PORTS/mlx5_0:1.hang"
	discover
	becomes port.total.errors.symbol host2:1 1
	configure local discover "far $REMOTE 1 via second:1"
	becomes port.total.errors.symbol far 1
	eventually logs 1 "$NAMED"

	rm "$MOCK_PORTS/mlx5_0:1.hang"
	becomes port.total.errors.symbol mlx5_0:1 1
}

@test "the agent frees its state file and ends while a write is stuck" {
	local agent state=$PCP_DIR/var/lib/pcp/config/pmda/91.state

	discover 'interval 1s'
	agent=$(agent_pid)
	touch "$MOCK_PORTS/mlx5_0:1.hang"
	eventually logs 1 "$NAMED"
	pmcd_stop
	has_ended "$agent"
	flock -n "$state" true
}
