# SPDX-License-Identifier: GPL-2.0-or-later
# MAD access to ports that only root may open, after the agent has given root up.

load helpers

setup() { host_init; }
teardown() { lab_end; }

@test "a device that appears later, and then resets, is read by MAD each time" {
	configure local 'far 0x0002c90300000401 1 via mlx5_0:1' 'interval 1s'
	agent_start
	agent_ready
	model mlx5_0:1
	device mlx5_0 InfiniBand
	becomes port.total.errors.symbol far 1
	has port.source mlx5_0:1 extended

	stop model KILL
	becomes port.source mlx5_0:1 sysfs
	becomes port.reachable far 0
	model mlx5_0:1
	becomes port.source mlx5_0:1 extended
	becomes port.total.errors.symbol far 1
	same "$(stat -c %a "$MOCK_PORTS/mlx5_0:1")" 700
	never_dropped
}
