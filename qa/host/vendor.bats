# SPDX-License-Identifier: GPL-2.0-or-later
# NVIDIA's own tools and the agent read the same modelled switch, and must each give what
# qa/mock/fabric.c and sim_equip() put there. mstreg names fields by its package's register table,
# so it checks the offsets of those that mstlink does not print.

load helpers

SWITCH=10 # leaf0's LID
PORT=local_port=2,pnat=1,lp_msb=0,plane_ind=0,port_type=0

setup_file() {
	host_init
	MOCK_TWIN=1 model mlx5_0:1 nvidia:1
	wait_for test -S "$MOCK_PORTS/nvidia:1"
	device mlx5_0 InfiniBand
	discover 'collect firmware cable phy chassis'
}

teardown_file() { lab_end; }

nvidia() { LD_PRELOAD="$BUILD/umad.so $BUILD/diags.so" "$@"; }

need_mstflint() {
	local version

	version=$(mstreg --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
	printf '4.31\n%s\n' "$version" | sort -CV ||
		skip "needs mstflint 4.31, as in Debian 13; 4.21 crashes in band"
}

# prints NAME VALUE: $output has this line, whatever stands between the two.
prints() {
	same "$(sed -E 's/\x1b\[[0-9;]*m//g; s/ *[:|] +/\t/' <<<"$output" |
		awk -F '\t' -v name="$1" '$1 == name { print $2; exit }')" "$2" "$1"
}

# register NAME INDEXES [OPTION...]: reads it into $output.
register() { output=$(nvidia mstreg -d "lid-$SWITCH,nvidia,1" --get --reg_name "$1" ${2:+--indexes "$2"} "${@:3}"); }

# holds FIELD=NUMBER...
holds() {
	local pair

	for pair; do
		prints "${pair%=*}" "$(printf 0x%08x $((${pair#*=})))" || return
	done
}

# lanes_of_mstlink NAME FORMAT: the values of that line of $output, without their limits.
lanes_of_mstlink() {
	sed -E 's/\x1b\[[0-9;]*m//g' <<<"$output" | grep -F "$1" | head -n 1 | sed -E 's/.*: //; s/ \[.*//' |
		awk -v RS=, -v format="%s$2" '{ printf format, (NR > 1 ? " " : ""), $1 }'
}

# lanes_of_agent METRIC PORT FORMAT EXPRESSION
lanes_of_agent() {
	local lane

	for lane in 0 1 2 3; do
		value "port.cable.lane.$1" "leaf0:$2::lane$lane"
	done | awk -v format="%s$3" "{ printf format, (NR > 1 ? \" \" : \"\"), $4 }"
}

@test "vendstat reads the firmware, PSID and uptime" {
	output=$(nvidia vendstat -C nvidia -P 1 -N $SWITCH)
	prints fw_version 27.2012.1010
	prints fw_psid "'MT_0000000063'"
	prints hw_dev_id 0xd2f0
	holds hw_uptime=54321
}

@test "mstlink reads the module and the bit errors" {
	need_mstflint
	output=$(nvidia mstlink -d "lid-$SWITCH,nvidia,1" -p 2 -m -c)
	prints 'Cable Type' 'Optical Module (separated)'
	prints 'Vendor Name' ModelOptics # it drops spaces
	prints 'Vendor Part Number' MO-200G-SR4
	prints 'Vendor Serial Number' SN000005P002
	prints 'Temperature [C]' '47 [-5..80]'
	prints 'Voltage [mV]' '3275 [3000..3600]'
	prints 'Bias Current [mA]' '6,6.500,7,7.500 [2..12]'
	# 4.33 prints whole dBm, where 4.31 prints thousandths.
	if prints 'Rx Power Current [dBm]' '0,-1,-2,-3 [-10..5]' 2>/dev/null; then
		prints 'Tx Power Current [dBm]' '1,2,3,4 [-8..6]'
	else
		prints 'Rx Power Current [dBm]' '0,-1.002,-2.000,-3.002 [-10..5]'
		prints 'Tx Power Current [dBm]' '1.000,2.000,2.999,4.000 [-8.013..6]'
	fi
	prints 'Time Since Last Clear [Min]' 666.7
	prints 'Symbol Errors' 7
	prints 'Effective Physical Errors' 19
}

# shellcheck disable=SC2016 # for awk to expand
@test "mstlink and the agent agree on the lanes of both ports of one module" {
	local port bias=([3]='4.0 4.5 5.0 5.5' [4]='6.0 6.5 7.0 7.5') light=([3]='0 -1 -2 -3' [4]='-4 -5 -6 -7')

	need_mstflint
	becomes port.cable.lane.bias leaf0:4::lane0 6
	for port in 3 4; do
		output=$(nvidia mstlink -d "lid-$SWITCH,nvidia,1" -p $port -m)
		prints 'Vendor Serial Number' SN000005P003
		same "$(lanes_of_mstlink 'Bias Current' %.1f)" "${bias[port]}" "mstlink's bias"
		same "$(lanes_of_mstlink 'Rx Power Current' %.0f)" "${light[port]}" "mstlink's light"
		same "$(lanes_of_agent bias $port %.1f '$1')" "${bias[port]}" "the agent's bias"
		same "$(lanes_of_agent rx_power $port %.0f '10 * log($1) / log(10)')" "${light[port]}" "the agent's light"
	done
}

@test "each port of a shared module has only its own lanes, also in its ticket" {
	becomes port.cable.weakest.rx_power leaf0:4 0.2
	has port.cable.weakest.rx_power leaf0:3 0.501
	has port.cable.lane.bias leaf0:4::lane1 6.5
	has_none port.cable.lane.bias leaf0:3::lane4
	contains "$(pcp-infiniband port leaf0:4)" 'lane 3 receives the least, -7.0 dBm'
}

@test "mstreg reads the length, power in whole dBm, and the last link-down" {
	need_mstflint
	register PDDR $PORT,module_ind_type=0,page_select=3
	holds cable_length=15 rx_power_lane3='-3 & 0xffff' tx_power_lane3=4 rx_power_high_th=5
	register PDDR $PORT,module_ind_type=0,page_select=6
	holds down_blame=2 local_reason_opcode=23
}

@test "mstreg reads the bits and raw errors" {
	need_mstflint
	register PPCNT $PORT,swid=0,prio_tc=0,grp_profile=0,lp_gl=0,grp=0x16
	holds phy_received_bits_high='8 * 10 ** 15 >> 32' phy_received_bits_low='8 * 10 ** 15 & 0xffffffff' \
		phy_corrected_bits_low=1234 phy_raw_errors_lane0_low=1000 phy_raw_errors_lane3_low=4
}

@test "mstreg reads the temperature and fans" {
	need_mstflint
	register MTMP sensor_index=0,slot_index=0
	holds temperature='61 * 8 + 4' temperature_threshold_hi='105 * 8'
	register MFCR
	holds tacho_active=0x1e tacho_active_msb='1 << 12 - 10'
	register MFSM tacho=12
	holds rpm=7200
	echo $((1 << 3 | 1 << 12)) >"$MOCK_PORTS/slow-fans"
	register FORE
	echo 0 >"$MOCK_PORTS/slow-fans"
	holds fan_under_limit='1 << 3' fan_under_limit_msb='1 << 12 - 10'
}

@test "the agent exports the same firmware, temperature and fans" {
	becomes node.firmware leaf0 27.2012.1010
	has node.psid leaf0 MT_0000000063
	has node.device leaf0 $((0xd2f0))
	has node.uptime leaf0 54321
	becomes node.temperature leaf0 61.5
	becomes node.fan.rpm leaf0::fan12 7200
	has_instances node.fan.rpm leaf0::fan{1,12,2,3,4} spine0::fan{1,2,3,4}
}

@test "the agent exports the same module" {
	becomes port.cable.serial leaf0:2 SN000005P002
	has port.cable.vendor leaf0:2 'Model Optics'
	has port.cable.part leaf0:2 MO-200G-SR4
	has port.cable.kind leaf0:2 'optical module'
	has port.cable.length leaf0:2 15
	has port.cable.temperature leaf0:2 47
	has port.cable.voltage leaf0:2 3.275
	becomes port.cable.lane.rx_power leaf0:2::lane3 0.501
	has port.cable.lane.tx_power leaf0:2::lane1 1.585
	has port.cable.lane.bias leaf0:2::lane2 7
	has_none port.cable.lane.bias leaf0:2::lane4
}

@test "the agent exports the same bit errors and link-down" {
	becomes port.phy.bits leaf0:2 $((8 * 10 ** 15))
	has port.phy.raw_errors leaf0:2 1234
	has port.phy.effective_errors leaf0:2 19
	has port.phy.symbol_errors leaf0:2 7
	becomes port.phy.down_reason leaf0:2 'cable unplugged, at the far end'
}
