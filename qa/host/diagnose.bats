# SPDX-License-Identifier: GPL-2.0-or-later
# pmdaib --diagnose names each thing that is wrong with a made-up host, and nothing else.
# shellcheck disable=SC2030,SC2031 # each test has its own SIEVE_LOSE

load helpers
load diagnose

PORT=mlx5_0:1

# adapter NAME [FILE=TEXT...]: sysfs as it is for the model's host0. The manager is on host1.
adapter() {
	device "$1" InfiniBand hca_type=MT4129 fw_ver=28.39.1002 ports/1/{lid=0x2,sm_lid=0x4,pkeys/0=0xffff} \
		'ports/1/rate=400 Gb/sec (4X NDR)' ports/1/counters/{symbol_error=1,port_xmit_data=13} "${@:2}"
}

setup_file() {
	host_init
	export SYSFS
	model $PORT guest:1.gsi split:1.gsi smi0:1.smi
	wait_for test -S "$MOCK_PORTS/smi0:1.smi"
}

setup() {
	rm -rf "$IB_STATSPATH"
	mkdir -p "$SYSFS"
	chmod 777 "${STATE%/*}"
	adapter mlx5_0
	configure discover
}

teardown_file() { lab_end; }

needs_root() { [[ $(id -u) = 0 && -z ${LAB_OWN_USER:-} ]] || skip 'needs root, and a change of user'; }

@test "a sound host has no fault, and no file changes" {
	files() { find "$PCP_DIR" "$IB_STATSPATH" -printf '%p %C@\n'; }
	local before

	before=$(files)
	diagnoses 0
	same "$(files)" "$before"
	contains "$REPORT" "$(pmdaib --version), PCP "
	contains "$REPORT" "$PORT: model MT4129, board unknown, firmware 28.39.1002"
	says works "$PORT PortInfo against sysfs: the same state, LID and rate"
	says works "$PORT counters against sysfs: all 2 agree"
	says works "$PORT SMPs to the fabric: the cable leads to port 1 of 0x0002c90300000500, \"leaf0\""
	says works "$PORT PerfMgt to the fabric"
	[[ $REPORT != *'not tried'* ]]
}

@test "vendor data is read only if it is collected, and comes with the command to compare it with" {
	diagnoses 0
	same "$(sent '^0a ')" 0

	echo 0x5ec2e7 >"$LAB/vskey"
	configure discover 'collect cable phy' "vskey $LAB/vskey"
	diagnoses 0
	[ "$(sent '^0a ')" -gt 0 ]
	says works "$PORT vendor MADs: firmware 20.39.1002, PSID MT_0000000223"
	says works "$PORT cable: optical module, .*part \"MO-200G-SR4\", .*length 30 m, temperature 45 C, RX 1 1 1 1 mW"
	says works "$PORT bit errors: 0 raw"
	says 'not tried' "$PORT against mlxlink: .*never met real firmware.*mlxlink -d mlx5_0 -p 1 -m -c"
}

@test "RoCE, virtual functions, a spare port, a bridge and an excluded device are no faults" {
	rm -r "$SYSFS/mlx5_0"
	device roce0 Ethernet
	configure local 'exclude gone*'
	diagnoses 0
	says 'not tried' 'roce0:1 MADs'
	same "$(sent .)" 0

	adapter guest
	adapter vf device/physfn=
	adapter bridge device/vpd=SMDL=SW_MNG
	adapter gone0
	diagnoses 0
	says 'not tried' 'guest:1 SMPs: .*virtual function'
	says 'not tried' 'vf:1 MADs: .*virtual function'
	says 'not tried' 'bridge:1 MADs: .*NVSwitch'
	same "$(sent '^[08]1 ')" 0

	put "$SYSFS/guest" 'ports/1/state=1: DOWN'
	diagnoses 0
	says 'not tried' 'guest:1 link: down'
}

@test "SMPs go through the other device of a split adapter" {
	mv "$SYSFS"/{mlx5_0,split}
	adapter smi0
	diagnoses 0
	says works 'split:1 SMPs to the fabric'
	says works 'smi0:1 access: it only carries'
}

@test "a missing or wrong M_Key is named after two SMPs, and the right one works" {
	export SIEVE_LOSE='^81 .* (0|5ec2e70)$'
	diagnoses 1
	faults "$PORT M_Key"
	says FAILS "$PORT M_Key: .*add \"mkey FILE\""

	install -m 600 <(echo 0x5ec2e70) "$LAB/key"
	configure discover "mkey $LAB/key"
	diagnoses 1
	says FAILS "$PORT M_Key: .*likely wrong"
	same "$(sent '^[08]1 ')" 2

	echo 0x5ec2e7 >"$LAB/key"
	diagnoses 0
	says works "$PORT M_Key: the port takes the config's"
}

@test "a switch with another key than the host's is named" {
	export SIEVE_LOSE='^81 01 .... 01 '
	diagnoses 1
	faults "$PORT SMPs to the fabric"
	same "$(sent "$SIEVE_LOSE")" 2
}

@test "each port gets its own key from guid2mkey, and discovery needs the neighbors too" {
	local host=0x0002c90300000101 leaf=0x0002c90300000500

	put "$LAB" "keys=$host 0x5ec2e71"$'\n'"$leaf 0x5ec2e72" "neighbors=$host:1 $leaf:1"
	configure discover "mkey $LAB/keys"
	diagnoses 1
	faults "$PORT neighbors"

	configure discover "mkey $LAB/keys" "neighbors $LAB/neighbors"
	diagnoses 0
	same "$(grep ^81 "$LAB/mads" | cut -d ' ' -f 4,5 | sort -u | paste -sd ,)" '00 5ec2e71,01 5ec2e72'

	put "$LAB" "keys=0x1 0x5ec2e71"$'\n'"$leaf 0x5ec2e72"
	SIEVE_LOSE='^81 .* 0$' diagnoses 1
	says FAILS "$PORT M_Key: .*give none for it"
}

@test "a dead SA is named even if the kernel gives no notice of a timeout" {
	put "$SYSFS/mlx5_0" ports/1/sm_lid=0x99
	configure local 'timeout 50'
	diagnoses 1
	says FAILS "$PORT SA: no answer from LID 153 to any query"
}

@test "a key in the wrong place is not shown" {
	configure local 'mkey 0x5ec2e7' 0x5ec2e7
	diagnoses 1
	says FAILS 'config: .* has 2 errors'
	configure '#!/bin/sh' 'echo 0x5ec2e7 >&2; exit 1'
	chmod +x "$CONFIG"
	diagnoses 1
	faults config
}

@test "silent PerfMgt is put down to limited membership, or else to a PM key" {
	export SIEVE_LOSE='^04 '
	diagnoses 1
	faults "$PORT PerfMgt" "$PORT PerfMgt to the fabric"
	says FAILS "$PORT PerfMgt: .*PM key"

	put "$SYSFS/mlx5_0" ports/1/pkeys/{0=0x8001,1=0x7fff}
	diagnoses 1
	says FAILS "$PORT membership: limited"
	says FAILS "$PORT PerfMgt: .*membership"

	unset SIEVE_LOSE
	put "$SYSFS/mlx5_0" ports/1/pkeys/1=0x0000
	diagnoses 1
	says FAILS "$PORT membership: not in the default partition"
}

@test "a selective SA is named, record by record" {
	export SIEVE_LOSE='^03 01 00(11|12|20) '
	diagnoses 1
	faults "$PORT SA "{Node,PortInfo,Link}Record
	says works "$PORT PerfMgt to the fabric"
}

@test "hung firmware is named, in sysfs or in a send, and other devices are still checked" {
	adapter guest
	adapter hung
	rm "$SYSFS/hung/ports/1/state"
	mkfifo "$SYSFS/hung/ports/1/state"
	configure local
	SIEVE_HANG='^81 ' diagnoses 1
	faults 'hung:1 firmware' "$PORT firmware"
	says FAILS 'hung:1 firmware: reading ports/1/state'
	says FAILS "$PORT firmware: sending an SMP"
	says works 'guest:1 PerfMgt'
}

@test "MADs that disagree with sysfs are named" {
	put "$SYSFS/mlx5_0/ports/1" 'rate=200 Gb/sec (4X HDR)' counters/port_xmit_data=52
	diagnoses 1
	faults "$PORT "{counters,PortInfo}' against sysfs'
	contains "$REPORT" 'port_xmit_data is 13 by MAD, but 52'
}

@test "a port that cannot be opened, is not active or is not there is named" {
	put "$SYSFS/mlx5_0" 'ports/1/state=2: INIT'
	adapter closed
	configure 'discover via absent:1'
	diagnoses 1
	says FAILS 'devices: the config names absent:1'
	says FAILS 'closed:1 access'
	says FAILS "$PORT link: .*no subnet manager"

	rm -r "${SYSFS:?}"/*
	diagnoses 1
	says FAILS 'devices: .* has none'
}

@test "SELinux needs its module only while it enforces" {
	local modules=$IB_STATSPATH/var/lib/selinux/targeted/active/modules

	put "$modules" 200/pcp/cil=
	put "$IB_STATSPATH" sys/fs/selinux/enforce=0
	diagnoses 0
	put "$IB_STATSPATH" sys/fs/selinux/enforce=1
	diagnoses 1
	says FAILS 'SELinux: enforcing without the module'
	put "$modules" 200/pmdaib/cil=
	diagnoses 0
	says works 'SELinux: .*a shell is not in pcp_pmcd_t'
	put "$modules" disabled/pmdaib=
	diagnoses 1
	says FAILS 'SELinux: .*disabled'
}

@test "the state folder is tried as the agent's user" {
	mkdir "$STATE"
	diagnoses 1
	says FAILS 'state folder: .* cannot use'
	rmdir "$STATE"
	[[ $(id -u) != 0 ]] || needs_root
	chmod 555 "${STATE%/*}"
	diagnoses 1
	faults 'state folder'
}

@test "a disk with no room to speak of is named" {
	unshare -m true || skip 'needs a mount namespace'
	# shellcheck disable=SC2016 # for the inner shell
	REPORT=$(unshare -m sh -c 'mount -t tmpfs -o size=4k none "$0" && pmdaib --diagnose' \
		"${STATE%/*}" || true)
	says FAILS 'state folder: the disk .* is full'
}

@test "text from sysfs stays text" {
	put "$SYSFS/mlx5_0" fw_ver=$'1\e[2J\nFAILS \xff'
	device $'a\e]0;b\a' Ethernet
	diagnoses 0
	contains "$REPORT" 'firmware 1?[2J?FAILS ?,'
	says works 'a\?]0;b\?:1 sysfs'
}

@test "it exits with 2 if it cannot run" {
	diagnoses 2 surplus
	needs_root
	diagnoses 2 -U no-such-user
	cp "$BUILD/pmdaib" "$LAB"
	run setpriv --reuid pcp --regid pcp --clear-groups env LD_PRELOAD="$AGENT_PRELOAD" "$LAB/pmdaib" --diagnose
	same "$status" 2 "$output"
	contains "$output" 'only root may open it; use sudo'
}
