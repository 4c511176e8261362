#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What pcp-infiniband shows of the vendor data that qa/mock/fabric.c and sim_equip() put in the model.

load helpers
bats_require_minimum_version 1.5.0

ODD='runs 20.31.1002, where 3 others with PSID MT_0000000223 run 20.39.1002'

has_values() { same "$(values "$1" | wc -l)" "$2" "values of $1"; }

setup_file() {
	host_init
	MOCK_ODD_FIRMWARE=1 model mlx5_0:1
	device mlx5_0 InfiniBand
	discover 'collect firmware cable phy chassis'
	PATIENCE=200 wait_for has_values node.temperature 6
	PATIENCE=200 wait_for has_values port.phy.bits 10
	eventually has_values port.cable.serial 10
	eventually has_values port.phy.down_reason 1
}

teardown_file() { lab_end; }

shows() { contains "$(tr -s '\n ' '  ' <<<"$output")" "$1"; }

@test "inventory groups nodes and cables, and names the odd firmware" {
	run -0 pcp-infiniband inventory
	shows '2 MT_0000000063 0xd2f0 27.2012.1010'
	shows "odd host3 $ODD"
	shows 'MO-200G-SR4 optical module 15'
	same "$(grep -c '^odd .* runs' <<<"$output")" 1
}

@test "an archive of pmlogconf's group gives the same lots, and so does the report" {
	local command

	echo "log mandatory on 100 msec { $(grep -h '^[[:space:]]*infiniband' "$ROOT"/share/pmlogconf/{inventory,cables}) }" |
		pmlogger -l "$LAB/logger.log" -s 2 "$LAB/archive" 3>&-
	for command in "inventory -a $LAB/archive" inventory report; do
		# shellcheck disable=SC2086 # a command and its options
		run -0 pcp-infiniband --json $command
		contains "$output" '"firmware":"20.31.1002","count":1,"odd":["host3"]'
		contains "$output" '"firmware":"20.39.1002","count":3,"odd":[]'
		contains "$output" '"length":15,"count":1,'
	done
}

@test "verify names the odd firmware" {
	run -1 pcp-infiniband verify
	shows "firmware host3: $ODD"
}

@test "a ticket names the cable, its weakest lane and its last drop" {
	run -0 pcp-infiniband port leaf0:2
	shows 'part MO-200G-SR4, serial SN000005P002, 15 m'
	shows 'Light leaf0:2: lane 3 receives the least, -3.0 dBm (0.501 mW)'
	[[ $output == *'Last drop leaf0:2: '*', at the far end'* ]]
}

@test "node gives firmware, temperature and fans" {
	run -0 pcp-infiniband node leaf0
	shows 'Hardware leaf0: firmware 27.2012.1010, PSID MT_0000000063, up 15'
	shows 'chip at 61.5 C, fans at 6100, 6200, 6300, 6400'
}
