# SPDX-License-Identifier: GPL-2.0-or-later
# What the log says when MADs are denied. The denials are the mock's, and the sysfs is made up.

load helpers

setup() { host_init; }
teardown() { lab_end; }

BLAME='SELinux is enforcing.* mlx5_0:1 .*load the policy module pmdaib'

# start_denied WHAT [ENFORCE]: see MOCK_DENY in qa/mock/umad.c. Without ENFORCE there is no SELinux.
start_denied() {
	export MOCK_DENY=$1
	[ -z "${2:-}" ] || put "$IB_STATSPATH/sys/fs/selinux" "enforce=$2"
	model mlx5_0:1
	device mlx5_0 InfiniBand
	configure local 'interval 1s'
	agent_start
}

falls_back() {
	becomes port.source mlx5_0:1 sysfs
	logs 1 'mlx5_0:1 cannot be opened for MADs \(Permission denied\)'
}

@test "a denied open names SELinux and the remedy while it enforces" {
	start_denied open 1
	falls_back
	logs 1 "$BLAME"
}

@test "so does a port that opens, but may register for nothing" {
	start_denied register 1
	falls_back
	logs 1 "$BLAME"
}

@test "so does a port that is denied SMPs alone" {
	start_denied smi 1
	eventually logs 1 "$BLAME"
	logs 0 'cannot be opened'
}

@test "a policy that hides its own mode is enforcing" {
	[ -z "${LAB_OWN_USER:-}" ] || skip 'root can read any file'
	install -D -m 0 /dev/null "$IB_STATSPATH/sys/fs/selinux/enforce"
	start_denied open
	falls_back
	logs 1 "$BLAME"
}

@test "a permissive SELinux is not blamed" {
	start_denied open 0
	falls_back
	logs 0 SELinux
}

@test "nor is an absent one" {
	start_denied open
	falls_back
	logs 0 SELinux
}

@test "nor an enforcing one for a port that merely has no SMPs" {
	put "$IB_STATSPATH/sys/fs/selinux" enforce=1
	model mlx5_0:1.gsi
	device mlx5_0 InfiniBand
	configure local
	agent_start
	becomes port.reachable mlx5_0:1 1
	logs 0 'SELinux|cannot be opened'
}
