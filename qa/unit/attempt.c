/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that may fail, done for a command that must go on. */
#include "cli/attempt.h"
#include "cli/message.h"

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* The rest. */
#include <cmocka.h>
#include <signal.h>
#include <string.h>

#include "base/mem.h"

#define MORE_THAN_A_PIPE (1 << 20)

static int return_much(void *context, FILE *result)
{
	print_warning("mind %s", (const char *)context);
	fprintf(result, "%*s", MORE_THAN_A_PIPE, "end");
	return EXIT_UNKNOWN;
}

static int die_midway(UNUSED void *context, FILE *result)
{
	fputs("half", result);
	print_fault("one\033[2J");
	die("two");
}

static int be_killed(UNUSED void *context, UNUSED FILE *result)
{
	return raise(SIGKILL);
}

static void work_that_returns_gives_its_status_result_and_warnings(UNUSED void **state)
{
	struct attempt attempt = attempt_run(return_much, "this");

	assert_int_equal(attempt.status, EXIT_UNKNOWN);
	assert_string_equal(attempt.message, "warning: mind this");
	assert_int_equal(attempt.result_size, MORE_THAN_A_PIPE);
	assert_string_equal(attempt.result + MORE_THAN_A_PIPE - 3, "end");
	attempt_clear(&attempt);
}

static void expect_failure(attempt_work *work, const char *message)
{
	struct attempt attempt = attempt_run(work, NULL);

	assert_int_equal(attempt.status, EXIT_UNKNOWN);
	assert_string_equal(attempt.message, message);
	assert_null(attempt.result);
	attempt_clear(&attempt);
}

static void work_that_fails_gives_the_cause_and_no_result(UNUSED void **state)
{
	expect_failure(die_midway, "one?[2J; two");
	expect_failure(be_killed, strsignal(SIGKILL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_that_returns_gives_its_status_result_and_warnings),
		cmocka_unit_test(work_that_fails_gives_the_cause_and_no_result),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
