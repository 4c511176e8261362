# SPDX-License-Identifier: GPL-2.0-or-later
# ibsim's nodes are NVIDIA's by their NodeInfo, but have no class 0x0A.

load helpers

setup() { lab_init; }
teardown() { lab_end; }

standard_values() {
	local metric

	for metric in port.link.bandwidth port.link.degraded port.total.errors.symbol finding.severity; do
		values "$metric" | LC_ALL=C sort
	done
}

has_given_up() { (($(log_count GeneralInfo) > 0)); }

@test "collecting vendor data where there is none changes no value or finding, and logs one line" {
	local before

	fabric 2 1 2
	inject leaf0:3 SymbolErrorCounter=7
	# ibsim hands a MAD of unknown class to the OpenSM on that port, which then dies.
	discover 'interval 500ms' 'exclude host1_*'
	becomes port.total.errors.symbol leaf0:3 7
	before=$(standard_values)

	configure discover 'interval 500ms' 'exclude host1_*' 'collect firmware cable phy chassis'
	eventually has_given_up
	rounds 2
	same "$(standard_values)" "$before"
	has_none node.firmware leaf0
	has_none port.cable.serial leaf0:3
	logs 1 'when asked for'
	never_dropped
}
