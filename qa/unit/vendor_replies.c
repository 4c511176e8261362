/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What vendor requests hold, and what a reply must show before it is believed. */
#include <errno.h>
#include <math.h>

#include "scene.h"

#define PAGE 8

static const struct register_query module_7 = { REGISTER_MODULE, 7 },
				   microwatts_7 = { REGISTER_MODULE_UW, 7 },
				   phy_7 = { REGISTER_PHY, 7 };

static void put(uint8_t *at, int value)
{
	sim_put(at, 2, (uint16_t)value);
}

static void is_near(float value, float expected)
{
	assert_true(fabsf(value - expected) < 0.001F);
}

static void a_request_is_a_get_with_only_its_index_fields(UNUSED void **state)
{
	static const struct {
		uint16_t id;
		uint64_t words;
	} expected[REGISTER_PAGES] = {
		{ 0x5031, 0x00ff400000000003 },
		{ 0x5031, 0x00ff400020000003 },
		{ 0x5031, 0x00ff400000000006 },
		{ 0x5008, 0x00ff401600000000 },
		{ 0x900a, 0 },
		{ 0x9001, 0 },
		{ 0x9003, 0x0f00000000000000 },
		{ 0x9007, 0 },
		{ 0x500a, 0x00ff000000000000 },
		{ 0x5002, 0x00ff000000000000 },
	};

	for (enum register_page page = 0; page < REGISTER_PAGES; page++) {
		uint8_t mad[MAD_BYTES] = { 1, 0x0a, 1, 0x01, [17] = 0x51, [31] = 99 };
		struct query query;

		put(mad + 22, expected[page].id);
		sim_put(mad + 36, 8, expected[page].words);
		wire_get_register(&query, &(struct route){ .key = 99 },
				  (struct register_query){ page, 0xff });
		assert_memory_equal(query.mad, mad, MAD_BYTES);
		mad[3] = 0x81;
		assert_int_equal(wire_check(&query, mad, MAD_BYTES), 0);
		assert_int_equal(wire_check(&query, mad, MAD_BYTES - 1), -EBADMSG);
		mad[23] ^= 1;
		assert_int_equal(wire_check(&query, mad, MAD_BYTES), -EBADMSG);
		mad[5] = 0x14;
		assert_int_equal(wire_check(&query, mad, MAD_BYTES), -EOPNOTSUPP);
	}
}

static void firmware_needs_a_version_and_a_printable_psid(UNUSED void **state)
{
	uint8_t data[MAD_BYTES] = { 0 };
	struct general_info info;

	assert_false(vendor_decode_general_info(data, &info));
	data[33] = 2, data[34] = 42, data[35] = 50;
	memset(data + 48, 'P', 20);
	assert_true(vendor_decode_general_info(data, &info));
	assert_string_equal(info.firmware, "2.42.0050");
	assert_string_equal(info.psid, "PPPPPPPPPPPPPPPP");
	assert_false(info.has_registers);
	data[50] = '\033';
	assert_false(vendor_decode_general_info(data, &info));
}

static void a_module_gives_only_what_is_credible(UNUSED void **state)
{
	uint8_t data[MAD_BYTES] = { 0, 7, 0x40, [7] = 3, [PAGE + 4] = 0x20, 0x0f, 8 };
	uint8_t *page = data + PAGE;
	struct module module;

	memcpy(page + 0x24, "a\nb", 4);
	memcpy(page + 0x3c, "S 1  ", 6);
	put(page + 0x4c, 127 * 256);
	put(page + 0x50, -3);
	put(page + 0x52, 30);
	put(page + 0x74, 3000);
	put(page + 0x88, 5);
	put(page + 0x8a, -10);
	assert_false(
		vendor_decode_module(data, (struct register_query){ REGISTER_MODULE, 8 }, &module));
	assert_true(vendor_decode_module(data, module_7, &module));
	assert_string_equal(module.part, "");
	assert_string_equal(module.serial, "S 1");
	is_near(module.length, 1.5F);
	is_near(module.rx_power[0], 0.501F);
	is_near(module.rx_power[2], 1);
	is_near(module.bias[2], 6);
	assert_true(isnan(module.temperature) && isnan(module.voltage));
	assert_true(isnan(module.rx_power[1]) && isnan(module.rx_power[3]));
	assert_true(isnan(module.tx_power[0]));

	/* First as firmware that ignores the request for microwatts. */
	vendor_refine_module(data, microwatts_7, &module);
	is_near(module.rx_power[0], 0.501F);
	put(page + 0x50, 470);
	put(page + 0x88, 3000);
	put(page + 0x8a, 100);
	vendor_refine_module(data, microwatts_7, &module);
	is_near(module.rx_power[0], 0.47F);

	page[4] = 0x40;
	assert_true(vendor_decode_module(data, module_7, &module));
	assert_string_equal(module.serial, "");
	data[7] = 6;
	assert_false(vendor_decode_module(data, module_7, &module));
}

static void newer_kinds_and_reasons_are_read(UNUSED void **state)
{
	uint8_t data[MAD_BYTES] = { 0, 7, 0x40, [7] = 3, [PAGE + 4] = 0x60, [PAGE + 0x3c] = 'S' };
	struct register_query down_7 = { REGISTER_LINK_DOWN, 7 };
	struct link_down down;
	struct module module;

	assert_true(vendor_decode_module(data, module_7, &module));
	assert_string_equal(module_kind_name(module.kind), "co-packaged optics");
	data[PAGE + 4] = 0xd0;
	assert_true(vendor_decode_module(data, module_7, &module));
	assert_int_equal(module.kind, MODULE_UNKNOWN);
	assert_string_equal(module.serial, "S");

	data[7] = 6, data[PAGE + 3] = 0x22, data[PAGE + 7] = 46;
	assert_true(vendor_decode_link_down(data, down_7, &down));
	assert_non_null(strstr(link_down_reason_name(down.reason), "laser"));
	assert_false(down.intended);
	data[PAGE + 3] = 0x12, data[PAGE + 7] = 17;
	assert_true(vendor_decode_link_down(data, down_7, &down) && down.intended);
	assert_int_equal(down.side, BLAME_REMOTE);
	data[PAGE + 7] = 18;
	assert_true(vendor_decode_link_down(data, down_7, &down) && !down.intended);
}

static void a_port_may_receive_on_other_lanes_than_it_sends_on(UNUSED void **state)
{
	uint8_t data[MAD_BYTES] = { 0x80, 7, 0, 2, 5, 2, [8] = 4, 3 };
	struct register_query lanes_7 = { REGISTER_LANES, 7 };
	struct module module = { .rx_power = { [4] = 4, 5 }, .bias = { [2] = 2, 3 } };
	struct lane_map map;

	assert_true(vendor_decode_lanes(data, lanes_7, &map));
	module_keep_lanes(&module, &map);
	is_near(module.rx_power[0], 5);
	is_near(module.bias[1], 3);
	assert_int_equal(module_lane_count(&module), 2);
	data[5] = 8;
	assert_false(vendor_decode_lanes(data, lanes_7, &map));
	data[5] = 2, data[3] = 9;
	assert_false(vendor_decode_lanes(data, lanes_7, &map));
}

static void impossible_error_counts_are_refused(UNUSED void **state)
{
	uint8_t data[MAD_BYTES] = { 0, 7, 0x40, 0x16, [PAGE + 0x0f] = 100, [PAGE + 0x27] = 60 };
	struct phy_reading phy;

	data[PAGE + 0x5f] = 40;
	assert_true(vendor_decode_phy(data, phy_7, &phy));
	assert_int_equal(phy.count[PHY_RAW_ERRORS], 100);
	data[PAGE + 0x5f]++;
	assert_false(vendor_decode_phy(data, phy_7, &phy));
	data[PAGE + 0x09] = 1;
	assert_false(vendor_decode_phy(data, phy_7, &phy));
	data[PAGE + 0x04] = 1;
	assert_true(vendor_decode_phy(data, phy_7, &phy));
	data[3] = 0x12;
	assert_false(vendor_decode_phy(data, phy_7, &phy));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_a_get_with_only_its_index_fields),
		cmocka_unit_test(firmware_needs_a_version_and_a_printable_psid),
		cmocka_unit_test(a_module_gives_only_what_is_credible),
		cmocka_unit_test(newer_kinds_and_reasons_are_read),
		cmocka_unit_test(a_port_may_receive_on_other_lanes_than_it_sends_on),
		cmocka_unit_test(impossible_error_counts_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
