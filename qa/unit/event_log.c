/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a full history keeps, and that it says what it has let go. */
#include "findings/findings_private.h"
#include "scene.h"

#define NOISY_LINKS 5000
#define HOURS (30 * 24)

static void a_month_of_noise_on_5000_links_loses_no_finding_and_no_count(UNUSED void **state)
{
	struct findings findings = { .now = SEC };
	struct finding outage = { .subject = { SUBJECT_LINK, 1, 1, 0 },
				  .cause = CAUSE_DOWN,
				  .severity = SEVERITY_CRITICAL,
				  .text[FINDING_SUBJECT] = "link0" };
	uint64_t errors = 0, of_outage = 0;

	findings_report(&findings, &outage, SEC, 0);
	findings_close(&findings, findings_find(&findings, outage.subject, CAUSE_DOWN), 2 * SEC,
		       "");
	for (unsigned hour = 1; hour <= HOURS; hour++)
		for (unsigned link = 0; link < NOISY_LINKS; link++)
			findings_add_event(
				&findings,
				(struct event){ .kind = EVENT_COUNTED,
						.cause = CAUSE_NONE,
						.errors = 1,
						.text[EVENT_SUBJECT] =
							words_format("link%u", link).text },
				hour * HOUR);
	ARRAY_FOREACH(kept, findings.events) {
		const struct event *event = &kept->event;

		of_outage += event->cause == CAUSE_DOWN;
		errors += event->errors;
		/* A sum says which hours it spans. */
		if (event->errors)
			assert_int_equal(
				event->errors,
				1 + (event->since ? (event->time - event->since) / HOUR : 0));
	}
	assert_int_equal(of_outage, 2);
	assert_int_equal(errors, NOISY_LINKS * HOURS);
	assert_int_equal(findings.forgotten_until, 0);
	findings_clear(&findings);
}

static uint64_t errors_after_noise(struct findings *findings, unsigned links)
{
	uint64_t errors = 0;

	for (unsigned hour = 1; hour <= 3; hour++)
		for (unsigned link = 0; link < links; link++)
			findings_add_event(
				findings,
				(struct event){ .kind = EVENT_COUNTED,
						.cause = CAUSE_NONE,
						.errors = 1,
						.text[EVENT_SUBJECT] =
							words_format("link%u", link).text },
				hour * HOUR);
	ARRAY_FOREACH(kept, findings->events)
		errors += kept->event.errors;
	return errors;
}

static void end_outage(struct findings *findings, unsigned link, usec_t at)
{
	findings_add_event(
		findings,
		(struct event){ .kind = EVENT_ENDED,
				.cause = CAUSE_DOWN,
				.severity = SEVERITY_CRITICAL,
				.text[EVENT_SUBJECT] = words_format("link%u", link).text },
		at);
}

static void a_storm_on_one_link_costs_only_its_own_history(UNUSED void **state)
{
	struct findings findings = { 0 };

	end_outage(&findings, 0, SEC);
	for (usec_t second = 2; second < 2 * (usec_t)EVENTS_MAX; second++)
		end_outage(&findings, 1, second * SEC);
	assert_string_equal(findings_event_at(&findings, 0)->text[EVENT_SUBJECT], "link0");
	assert_int_equal(findings.forgotten_until, 0);
	findings_clear(&findings);
}

static void outages_of_more_links_than_fit_are_known_to_be_forgotten(UNUSED void **state)
{
	struct findings findings = { 0 };

	for (unsigned link = 1; link < 2 * EVENTS_MAX; link++)
		end_outage(&findings, link, link * SEC);
	assert_int_equal(findings.forgotten_until, findings_event_at(&findings, 0)->time - SEC);
	findings_clear(&findings);
}

static void noise_on_every_link_of_100000_ports_loses_nothing(UNUSED void **state)
{
	struct findings findings = { 0 };

	for (unsigned link = 0; link < 9000; link++)
		end_outage(&findings, link, SEC);
	assert_int_equal(errors_after_noise(&findings, 50000), 3 * 50000);
	assert_int_equal(findings_event_at(&findings, 8999)->kind, EVENT_ENDED);
	assert_int_equal(findings.forgotten_until, 0);
	assert_in_range(findings.events.count, 59000, 66000);
	findings_clear(&findings);
}

static void counts_that_are_lost_are_known_to_be(UNUSED void **state)
{
	struct findings findings = { 0 };

	assert_true(errors_after_noise(&findings, 70000) < 3 * (uint64_t)70000);
	assert_int_equal(findings.forgotten_until, 3 * HOUR);
	assert_in_range(findings.events.count, 50000, 66000);
	findings_clear(&findings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_month_of_noise_on_5000_links_loses_no_finding_and_no_count),
		cmocka_unit_test(noise_on_every_link_of_100000_ports_loses_nothing),
		cmocka_unit_test(counts_that_are_lost_are_known_to_be),
		cmocka_unit_test(a_storm_on_one_link_costs_only_its_own_history),
		cmocka_unit_test(outages_of_more_links_than_fit_are_known_to_be_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
