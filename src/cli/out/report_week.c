/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page's figures for its time, beside those for as long a time before it. */
#include <math.h>

#include "cli/out/report_parts.h"

/* Two times are compared only if this share of each was watched. */
#define COMPARABLE 0.95

static double watched_share(const struct tally *tally)
{
	return tally->watched > 0 ? tally->watched / (tally->span.to - tally->span.from) : 0;
}

/* Rounded down, and with two digits of what it lacks, so that only the whole is 100%. */
static struct words share_words(double share)
{
	if (isnan(share))
		return words_format("not known");
	if (share >= 1)
		return words_format("100%%");

	int digits = (int)fmin(fmax(1 - floor(log10(100 * (1 - share))), 0), 8);
	double scale = pow(10, digits);

	return words_format("%.*f%%", digits,
			    fmin(floor(100 * share * scale + 1e-6), 100 * scale - 1) / scale);
}

static struct words duration_words(double seconds)
{
	return seconds > 0 ? words_duration(seconds)
			   : words_format("%s", isnan(seconds) ? "not known" : "none");
}

enum row_id { WATCHED, AVAILABILITY, LOST, RAISED, ENDED, MEDIAN, LONGEST, DROPS, ERRORS, ROWS };

static const char *const headings[ROWS] = {
	[WATCHED] = "Watched",
	[AVAILABILITY] = "Availability of links",
	[LOST] = "Link time lost",
	[RAISED] = "Faults raised",
	[ENDED] = "Faults ended",
	[MEDIAN] = "Time to repair, median",
	[LONGEST] = "Time to repair, longest",
	[DROPS] = "Link drops",
	[ERRORS] = "Errors",
};

static double value_of(const struct tally *tally, enum row_id row)
{
	const double values[ROWS] = {
		[WATCHED] = tally->watched,
		[AVAILABILITY] = tally->availability,
		[LOST] = tally->lost,
		[RAISED] = (double)tally->raised,
		[ENDED] = (double)tally->ended,
		[MEDIAN] = tally->repair_median,
		[LONGEST] = tally->repair_longest,
		[DROPS] = (double)tally->drops,
		[ERRORS] = (double)tally->errors,
	};

	return values[row];
}

static bool is_duration(enum row_id row)
{
	return row == LOST || row == MEDIAN || row == LONGEST;
}

static struct words cell_words(const struct tally *tally, enum row_id row)
{
	double value = value_of(tally, row);
	bool partial = watched_share(tally) < 1 || (row >= DROPS && tally->lacks_counts);

	if (row == WATCHED && watched_share(tally) >= 1)
		return words_format("all");
	if (row == WATCHED)
		return words_format(
			"%s%s", duration_words(value).text,
			watched_share(tally) < 0.01
				? ""
				: words_format(" (%.0f%%)", floor(100 * watched_share(tally)))
					  .text);
	if (row == AVAILABILITY)
		return share_words(value);
	if ((row == MEDIAN || row == LONGEST) && !tally->timed)
		return words_format("-");
	if (is_duration(row))
		return duration_words(value);
	if (partial && value == 0)
		return words_format("none seen");
	return words_format("%s%s", partial ? "at least " : "", html_figure((uint64_t)value).text);
}

static struct words change_words(const struct report_data *report, enum row_id row)
{
	double change = value_of(&report->tally, row) - value_of(&report->before, row);
	bool lacks = row >= DROPS && (report->tally.lacks_counts || report->before.lacks_counts);

	if (row == WATCHED || isnan(change) || lacks)
		return words_format("%s", "");
	if (!strcmp(cell_words(&report->tally, row).text, cell_words(&report->before, row).text) ||
	    change == 0)
		return words_format("same");
	if (row == AVAILABILITY)
		return words_format("%s", change > 0 ? "better" : "worse");
	return words_format("%s%s", change > 0 ? "+" : "−",
			    is_duration(row) ? words_duration(fabs(change)).text
					     : html_figure((uint64_t)fabs(change)).text);
}

static void print_remarks(FILE *out, const struct report_data *report, bool compared)
{
	size_t untimed =
		report->tally.ended - report->tally.timed +
		(report->before.watched > 0 ? report->before.ended - report->before.timed : 0);

	html(out,
	     "<p class=\"quiet\">Availability is the share of the watched time that links were not down, unreachable, inactive or missing, alone or with their switch or host. No other fault lowers it, not even a broken route or a dead subnet manager. A repair lasts until its finding closes.");
	if (untimed)
		html(out, " Not timed, since not all of it was watched: %s.",
		     html_count(untimed, "repair").text);
	if (report->before.watched == 0)
		html(out, " The time before was not watched, so there is nothing to compare with.");
	else if (!compared)
		html(out, " Too little was watched to compare the two.");
	html(out, "</p>");
}

void report_print_week(FILE *out, const struct report_data *report)
{
	const struct tally *tally = &report->tally, *before = &report->before;
	double seconds = tally->span.to - tally->span.from;
	bool is_week = fabs(seconds - 7 * 86400) < 1;
	bool compared = fmin(watched_share(tally), watched_share(before)) >= COMPARABLE;
	struct words length = is_week ? words_format("week") : words_duration(seconds);

	html(out, "<h2>%s %s</h2>\n<table class=\"figures\">\n",
	     source_is_archive(report->source) ? "The" : "The last", length.text);
	if (before->watched > 0) {
		html(out, "<tr><td></td><th>%s %s</th><th>The %s before</th>",
		     is_week ? "This" : "These", length.text, length.text);
		fputs(compared ? "<th>Change</th></tr>\n" : "</tr>\n", out);
	}
	for (enum row_id row = 0; row < ROWS; row++) {
		html(out, "<tr><th scope=\"row\">%s</th><td><b>%s</b></td>", headings[row],
		     cell_words(tally, row).text);
		if (before->watched > 0)
			html(out, "<td>%s</td>", cell_words(before, row).text);
		if (compared)
			html(out, "<td>%s</td>", change_words(report, row).text);
		html(out, "</tr>\n");
	}
	html(out, "</table>\n");
	print_remarks(out, report, compared);
}
