/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A released history file opens whole: each line of each save comes back when it is saved again. */
#include <stdio.h>

#include "judge/history_lines.h"
#include "monitor/monitor.h"
#include "scene.h"

/* By design, a restart renews the times in these fields. The line's kind is field 0. */
static const struct {
	const char *name;
	uint32_t renewed;
} kinds[] = {
	{ "clock", BIT(4) },
	{ "end", 0 },
	{ "finding", 0 },
	{ "event", 0 },
	{ "link", 0 },
	{ "drop", 0 },
	{ "drops", BIT(4) },
	{ "excuse", 0 },
	{ "acks", 0 },
	{ "ack", BIT(5) },
	{ "memos", 0 },
	{ "memo", 0 },
	{ "held", BIT(5) | BIT(9) | BIT(13) | BIT(17) },
	{ "first", 0 },
	{ "bits", 0 },
	{ "intended", 0 },
};

/* A later release may add fields at the end. */
static bool is_same(const char *line, const char *again, uint32_t renewed)
{
	for (;; renewed >>= 1) {
		size_t length = strcspn(line, "\t\n"), other = strcspn(again, "\t\n");

		if (!(renewed & 1) && (length != other || memcmp(line, again, length) != 0))
			return false;
		if (line[length] == '\n' || again[other] == '\n')
			return line[length] == '\n';
		line += length + 1;
		again += other + 1;
	}
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

static bool is_of_kind(const char *line, const char *kind)
{
	return is_same(words_format("%s\n", kind).text, line + CHECKSUM_CHARS, 0);
}

/* Returns a bit for each kind of line that came back. */
static uint32_t check_save(const char *file, const char *save, const char *end)
{
	char *rest;
	usec_t now = strtoll(save + CHECKSUM_CHARS + strlen("clock"), &rest, 10);
	struct monitor *monitor = monitor_create(&(struct monitor_io){ 0 }, now, 0);
	uint32_t met = 0;
	size_t length;

	monitor_set_wall_clock(monitor, now, strtoll(rest, NULL, 10));
	assert_int_equal(
		history_restore(monitor_judge(monitor), file, (size_t)(end - file)).damaged, 0);

	char *saved = history_save(monitor_judge(monitor), true, &length);

	for (const char *line = save; line < end; line = next_line(line)) {
		const char *again = next_line(saved);
		unsigned kind = 0;

		while (!is_of_kind(line, kinds[kind].name))
			assert_true(++kind < ARRAY_SIZE(kinds));
		while (*again &&
		       !is_same(line + CHECKSUM_CHARS, again + CHECKSUM_CHARS, kinds[kind].renewed))
			again = next_line(again);

		/* A link's line with no counts and no drops only wipes an earlier one. */
		bool is_empty =
			is_of_kind(line, "link") && !strncmp(next_line(line) - 7, "\t0\t0\t0\n", 7);

		if (!*again && !is_empty)
			fail_msg("%.*s is not in:\n%s", (int)(next_line(line) - line), line, saved);
		met |= *again ? (uint32_t)BIT(kind) : 0;
	}
	free(saved);
	monitor_destroy(monitor);
	return met;
}

static uint32_t check_sample(const char *path)
{
	char text[16384] = "";
	FILE *file = fopen(path, "r");
	uint32_t met = 0;

	assert_non_null(file);
	assert_in_range(fread(text, 1, sizeof(text) - 1, file), 1, sizeof(text) - 2);
	fclose(file);
	for (const char *line = next_line(text), *save = line; *line; line = next_line(line)) {
		if (is_of_kind(line, HISTORY_END)) {
			met |= check_save(text, save, next_line(line));
			save = next_line(line);
		}
	}
	return met;
}

static void every_kind_of_line_comes_back(UNUSED void **state)
{
	uint32_t met =
		check_sample("qa/formats/v3.history") | check_sample("qa/formats/v4.history");

	assert_int_equal(met, BIT(ARRAY_SIZE(kinds)) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_kind_of_line_comes_back) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
