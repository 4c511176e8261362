/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a follower goes on, in a history that has grown, been thinned or been replaced. */
#include "cli/model/position.h"

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* The rest. */
#include <cmocka.h>

#include "base/mem.h"

/* clang-format off */
#define EVENT(number, seconds) { .serial = (number), .time = (seconds) * SEC, .text = { "leaf1" } }
#define EXPECT(latest, first, missed, replaced, ...) \
	expect((struct event[]){ __VA_ARGS__ }, ARRAY_SIZE(((struct event[]){ __VA_ARGS__ })), \
	       latest, (struct resumption){ first, missed, replaced })
/* clang-format on */

/* The follower has passed two events, of which the second was dated back. */
static void expect(const struct event *events, size_t count, uint64_t latest,
		   struct resumption expected)
{
	struct position position = { 0 };

	position_pass(&position, &(struct event)EVENT(4, 50));
	position_pass(&position, &(struct event)EVENT(5, 40));

	struct resumption got = position_resume(&position, events, count, latest);

	assert_int_equal(got.first, expected.first);
	assert_int_equal(got.missed, expected.missed);
	assert_int_equal(got.replaced, expected.replaced);
}

static void news_is_told_by_serial_and_not_by_time(UNUSED void **state)
{
	EXPECT(5, 2, 0, false, EVENT(4, 50), EVENT(5, 40));
	EXPECT(7, 1, 0, false, EVENT(5, 40), EVENT(6, 10), EVENT(7, 60));
	EXPECT(6, 0, 0, false, EVENT(6, 60));
	expect(NULL, 0, 5, (struct resumption){ 0 });
}

static void only_unseen_events_that_were_dropped_are_missed(UNUSED void **state)
{
	EXPECT(6, 1, 0, false, EVENT(2, 20), EVENT(6, 60));
	EXPECT(11, 1, 4, false, EVENT(5, 40), EVENT(7, 60), EVENT(10, 70));
	expect(NULL, 0, 8, (struct resumption){ .missed = 3 });
}

static void another_history_is_known_whether_shorter_or_longer(UNUSED void **state)
{
	EXPECT(1, 0, 0, true, EVENT(1, 60));
	EXPECT(6, 0, 0, true, EVENT(4, 60), EVENT(5, 61), EVENT(6, 62));
	expect(NULL, 0, 0, (struct resumption){ .replaced = true });
}

static void a_history_that_has_lost_its_end_is_not_told_again(UNUSED void **state)
{
	EXPECT(4, 2, 0, true, EVENT(3, 30), EVENT(4, 50));
	EXPECT(6, 1, 0, true, EVENT(4, 50), EVENT(5, 60), EVENT(6, 45));
}

static void counts_that_were_summed_up_are_the_same_history(UNUSED void **state)
{
	struct event counts = EVENT(5, 40);
	struct position position = { 0 };

	counts.kind = EVENT_COUNTED;
	position_pass(&position, &counts);
	counts.time += SEC;
	assert_false(position_resume(&position, &counts, 1, 5).replaced);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(news_is_told_by_serial_and_not_by_time),
		cmocka_unit_test(only_unseen_events_that_were_dropped_are_missed),
		cmocka_unit_test(another_history_is_known_whether_shorter_or_longer),
		cmocka_unit_test(a_history_that_has_lost_its_end_is_not_told_again),
		cmocka_unit_test(counts_that_were_summed_up_are_the_same_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
