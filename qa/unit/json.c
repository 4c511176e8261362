/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON writer of labels and reports. */
#include "base/json.h"

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* The rest. */
#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

static void expect_json(struct json *json, const char *expected)
{
	char *text = json_finish(json);

	assert_string_equal(text, expected);
	free(text);
}

static void values_nest_and_keep_their_digits(UNUSED void **state)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_open(&json, "none", '[');
	json_close(&json, ']');
	json_open(&json, "all", '[');
	json_unsigned(&json, NULL, UINT64_MAX);
	json_number(&json, NULL, 0.25);
	json_number(&json, NULL, NAN);
	json_number(&json, NULL, INFINITY);
	json_text(&json, NULL, NULL);
	json_close(&json, ']');
	json_bool(&json, "", false);
	json_close(&json, '}');
	expect_json(&json,
		    "{\"none\":[],\"all\":[18446744073709551615,0.25,null,null,null],\"\":false}");
}

static void names_and_texts_stay_text(UNUSED void **state)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_text(&json, "a\"b", "\\\"\n\xff\xc3\xa9");
	json_close(&json, '}');
	expect_json(&json, "{\"a\\\"b\":\"\\\\\\\"??\xc3\xa9\"}");
}

static void a_long_text_is_whole_even_if_every_byte_is_escaped(UNUSED void **state)
{
	const size_t length = 100000;
	char *quotes = memset(mem_new(length + 1, 1), '"', length);
	struct json json = { 0 };

	json_text(&json, NULL, quotes);

	char *text = json_finish(&json);

	assert_int_equal(strlen(text), 2 * length + 2);
	assert_string_equal(text + 2 * length - 1, "\\\"\"");
	free(text);
	free(quotes);
}

static void two_writers_share_nothing(UNUSED void **state)
{
	struct json first = { 0 }, second = { 0 };

	json_open(&first, NULL, '[');
	json_unsigned(&first, NULL, 1);
	json_open(&second, NULL, '[');
	json_unsigned(&first, NULL, 2);
	json_close(&first, ']');
	json_null(&second, NULL);
	json_close(&second, ']');
	expect_json(&first, "[1,2]");
	expect_json(&second, "[null]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_nest_and_keep_their_digits),
		cmocka_unit_test(names_and_texts_stay_text),
		cmocka_unit_test(a_long_text_is_whole_even_if_every_byte_is_escaped),
		cmocka_unit_test(two_writers_share_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
