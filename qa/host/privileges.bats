# SPDX-License-Identifier: GPL-2.0-or-later
# The root helper: what it agrees to read and run, what it watches, and what happens if it dies.

load helpers
bats_require_minimum_version 1.5.0

# The node GUID of the model's host3.
NODE=0x0002c90300000400

setup() {
	host_init
	ETC=$LAB/outer/etc
	mkdir -p "$ETC"
}

teardown() { lab_end; }

needs_root() { [[ $(id -u) = 0 && -z ${LAB_OWN_USER:-} ]] || skip 'needs root, and a change of user'; }

# write MODE FILE LINE...: the file changes in one step.
write() {
	printf '%s\n' "${@:3}" >"$LAB/text"
	chmod "$1" "$LAB/text"
	mv "$LAB/text" "$2"
}

with_fabric() {
	model mlx5_0:1
	device mlx5_0 InfiniBand
}

# acl_for_pcp FILE: what "setfacl -m u:pcp:rwx" does to a file of mode 755.
acl_for_pcp() {
	python3 - "$1" "$(id -u pcp)" <<-'END'
		import os, struct, sys
		entries = [(1, 7, -1), (2, 7, int(sys.argv[2])), (4, 5, -1), (16, 7, -1), (32, 5, -1)]
		acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
		os.setxattr(sys.argv[1], "system.posix_acl_access", acl)
	END
}

keeper_pid() { pgrep -P "$(agent_pid)" -x pmdaib-keeper; }

@test "a device's root-only vpd is opened only if root alone controls its path" {
	local n

	needs_root
	for n in 0 1; do
		device mlx5_$n InfiniBand device/vpd=SMDL=SW_MNG
		chmod 600 "$SYSFS/mlx5_$n/device/vpd"
	done
	chown pcp "$SYSFS/mlx5_1/device"
	agent_start
	eventually logs 1 'mlx5_0 is an NVSwitch bridge'
	eventually has_instances hca.type mlx5_1
}

@test "a config that the agent's user may write does not get it a root-only file" {
	needs_root
	with_fabric
	write 600 "$ETC/map" "$NODE secret"
	configure discover "node-name-map $ETC/map"
	chown pcp "$CONFIG"
	agent_start
	agent_ready 1
	logs 1 "$CONFIG:2: $ETC/map: Permission denied; not read as root, because $CONFIG belongs to another user"
	becomes port.reachable host3:1 1
	has_none port.reachable secret:1
	run -0 pmdaib --check
	contains "$output" "$ETC/map: the agent's own user must be able to read it, because $CONFIG belongs"

	chown pcp "${CONFIG%/*}"
	chown root "$CONFIG"
	eventually logs 1 "not read as root, because ${CONFIG%/*} belongs to another user"
	# No file changes here: the helper notices that the folder's owner does.
	chown root "${CONFIG%/*}"
	becomes port.reachable secret:1 1
	has agent.config_errors '' 0
}

@test "such a config still works with files that the agent's user may read" {
	needs_root
	with_fabric
	write 644 "$ETC/map" "$NODE public"
	write 644 "$ETC/config" discover 'node-name-map map'
	chown -R pcp "$ETC"
	agent_start -c "$ETC/config"
	becomes port.reachable public:1 1
	has agent.config_errors '' 0
}

@test "another user's link does not lead the helper to a root-only file, as a map or as the config" {
	needs_root
	write 600 "$ETC/private" 'secret words'
	ln -s "$ETC/private" "$LAB/link"
	chown -h pcp "$LAB/link"
	configure local "node-name-map $LAB/link"
	agent_start
	agent_ready 1
	logs 1 "Permission denied; not read as root, because $LAB/link belongs to another user"
	pmcd_stop

	agent_start -c "$LAB/link"
	agent_ready 1
	logs 1 "Permission denied; not read as root, because $LAB/link belongs to another user"
	logs 0 secret
}

# is_refused CONFIG CAUSE: by the agent, which does not run it as its own user either, and by --check.
is_refused() {
	local said status=0

	agent_start -c "$1"
	agent_ready 1
	contains "$(<"$AGENT_LOG")" "$1: not run, because $2"
	pmcd_stop
	said=$(pmdaib --check -c "$1") || status=$?
	same "$status $said" "1 $1: not run, because $2"
	[ ! -e "$LAB/ran" ]
}

script() { write 755 "$1" '#!/bin/sh' "id -un >$LAB/ran" 'echo local'; }

@test "an executable config is not run if another user controls a folder above it" {
	needs_root
	script "$ETC/config"
	chown pcp "$LAB/outer"
	is_refused "$ETC/config" "$LAB/outer belongs to another user"
	chown root:pcp "$LAB/outer"
	chmod 775 "$LAB/outer"
	is_refused "$ETC/config" "other users may write the folder $LAB/outer"
	run -1 env -C "$ETC" pmdaib --check -c config
	contains "$output" "other users may write the folder $LAB/outer"

	chmod 755 "$LAB/outer"
	agent_start -c "$ETC/config"
	agent_ready
	eventually test -s "$LAB/ran"
	same "$(<"$LAB/ran")" root
}

@test "an executable config is not run behind a link that another user controls" {
	needs_root
	script "$ETC/config"
	install -d -o pcp "$LAB/theirs"
	ln -s ../outer/etc "$LAB/theirs/etc"
	ln -s theirs/etc/config "$LAB/first"
	is_refused "$LAB/first" "$LAB/theirs belongs to another user"
	ln -s "$ETC" "$LAB/second"
	chown -h nobody "$LAB/second"
	is_refused "$LAB/second/config" "$LAB/second belongs to another user"
	ln "$ETC/config" "$LAB/third"
	is_refused "$LAB/third" "another user may have made the hard link $LAB/third"

	chown root "$LAB/theirs"
	run -0 pmdaib --check -c "$LAB/first"
	[ -e "$LAB/ran" ]
}

@test "an executable config is not run if an ACL lets another user write it" {
	needs_root
	script "$ETC/config"
	acl_for_pcp "$ETC/config" || skip 'the file system has no ACLs'
	is_refused "$ETC/config" "other users may write it ($ETC/config)"
}

@test "a loop of links is an error" {
	ln -s config "$ETC/config"
	agent_start -c "$ETC/config"
	agent_ready 1
	logs 1 'Too many levels of symbolic links'
}

@test "one valid line makes an executable file with no #! text, and its typo is reported" {
	write 755 "$CONFIG" discvoer 'interval 5s' "touch $LAB/ran"
	agent_start
	agent_ready 2
	logs 1 "$CONFIG:1: \"discvoer\" is not a keyword"
	logs 1 'warning: executable, but not a program'
	[ ! -e "$LAB/ran" ]

	write 755 "$CONFIG" "touch $LAB/ran" 'echo local'
	agent_ready 0
	[ -e "$LAB/ran" ]
}

@test "a map, an M_Key and a config in a root-only folder are reloaded when they change" {
	needs_root
	with_fabric
	chmod 700 "$ETC"
	write 600 "$ETC/map" "$NODE before"
	write 600 "$ETC/config" discover 'node-name-map map' 'mkey key'
	agent_start -c "$ETC/config"
	becomes port.reachable before:1 1
	logs 1 "$ETC/key: No such file"

	write 600 "$ETC/key" 0
	agent_ready 0
	write 600 "$ETC/map" "$NODE after"
	becomes port.reachable after:1 1
	write 600 "$ETC/key" 'not a key'
	agent_ready 1
	write 600 "$ETC/config" discover
	agent_ready 0
	logs 4 reloaded
}

@test "if the root helper is killed, the log says so, and the restarted agent has MAD access" {
	local agent keeper

	needs_root
	with_fabric
	configure 'far 0x0002c90300000401 1 via mlx5_0:1'
	agent_start
	becomes port.total.errors.symbol far 1
	agent=$(agent_pid) keeper=$(keeper_pid)
	kill -KILL "$keeper"
	wait_for has_ended "$agent"
	[ ! -e "/proc/$keeper" ]
	logs 1 'the root helper, pmdaib-keeper, was killed by signal 9'
	logs 0 'Permission denied'

	agent_restart
	becomes port.reachable far 1
	has port.total.errors.symbol far 1
}
