/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The decoders of vendor replies. replies.c meets few of those, as they are minutes apart. The
 * input is one reply, whose index fields are put right so that it gets past the check of the echo.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "mad/register.h"

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void check_module(const struct module *module)
{
	require(text_is_printable(module->vendor) && text_is_printable(module->part) &&
		text_is_printable(module->serial));
	require(isnan(module->temperature) || fabsf(module->temperature) <= 125);
	for (size_t lane = 0; lane < MODULE_LANES_MAX; lane++)
		require(isnan(module->rx_power[lane]) ||
			(module->rx_power[lane] >= 0 && module->rx_power[lane] <= 20));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t reply[REGISTER_BYTES] = { 0 };
	struct module module = { .rx_limits.high = 3 };
	struct general_info info;
	struct phy_reading phy;
	struct link_down down;
	struct chassis chassis;
	struct lane_map lanes;

	if (size < 2)
		return 0;

	struct register_query query = { data[0] % REGISTER_PAGES, data[1] };

	memcpy(reply, data, size < sizeof(reply) ? size : sizeof(reply));
	if (vendor_decode_general_info(reply, &info))
		require(text_is_printable(info.firmware) && text_is_printable(info.psid));
	if (query.page < REGISTER_TEMPERATURE || query.page == REGISTER_LANES)
		register_select(reply, query);
	else
		reply[0] = query.index & 0xf;
	vendor_refine_module(reply, query, &module);
	check_module(&module);
	if (vendor_decode_module(reply, query, &module))
		check_module(&module);
	if (vendor_decode_lanes(reply, query, &lanes))
		module_keep_lanes(&module, &lanes);
	if (vendor_decode_phy(reply, query, &phy))
		require(phy.count[PHY_RAW_ERRORS] <= phy.count[PHY_BITS]);
	if (vendor_decode_link_down(reply, query, &down))
		require(down.side <= BLAME_REMOTE);
	vendor_decode_chassis(reply, query, &chassis);
	return 0;
}
