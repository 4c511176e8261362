/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/links.h"

#include <math.h>

#include "cli/message.h"
#include "cli/output.h"

/* PortInfo's PortState. Init and Armed, which wait for a subnet manager, lie between these two. */
#define LINK_DOWN 1
#define LINK_ACTIVE 4

const char *const cause_names[CAUSES] = { "down",   "unreachable", "flapping",	"inactive",
					  "errors", "degraded",	   "congested", "saturated" };

void links_open_window(struct window *window, struct source *source, size_t last)
{
#define LINK_COLUMN_NAME(id, name) name,
	static const char *const names[] = { LINK_COLUMNS(LINK_COLUMN_NAME) };

	window_open(window, source);
	for (size_t column = COLUMN_AGE + 1; column <= last; column++)
		window_add_column(window, names[column - 1]);
	window_add_rows(window, NULL);
}

const struct row *peer_row(const struct window *window, const struct row *row)
{
	const struct row *peer = window_row(window, cell_text(window, row, COLUMN_PEER));
	const char *back = cell_text(window, peer, COLUMN_PEER);

	return back && peer != row && !strcmp(back, row->name) ? peer : NULL;
}

char *peer_name(const struct window *window, const struct row *row)
{
	const char *name = cell_text(window, row, COLUMN_PEER),
		   *node = cell_text(window, row, COLUMN_PEER_NODE);
	double number = cell_number(window, row, COLUMN_PEER_NUMBER);

	if (name)
		return mem_string(name);
	return node && !isnan(number) ? mem_format("%s:%.0f", node, number) : NULL;
}

/* Gives 0 for NaN too, so what is not known is never a cause. */
static double above(double value, double limit)
{
	return value > limit ? value : 0;
}

/* The sum of the errors that point at the cable, not at routing or partitions. */
static double error_rate(const struct row *row)
{
	double rate = 0;

	for (size_t column = COLUMN_SYMBOL; column <= COLUMN_UNCORRECTABLE; column++)
		rate += above(cell_rate(row, column), 0);
	return rate;
}

/*
 * How often the link went down. The agent counts the changes that it sees, two to a drop, and
 * LinkDownedCounter also counts drops too short to be seen; a simulator may leave that at 0, so the
 * larger is taken. A link that went down once and stayed down is not flapping.
 */
static double drops(const struct row *row, bool up)
{
	double seen = floor((cell_rise(row, COLUMN_CHANGES) + !up) / 2);

	return above(fmax(seen, cell_rise(row, COLUMN_DOWNED)), up ? 0 : 1);
}

static void judge_end(const struct options *options, const struct window *window, struct link *link,
		      size_t end, bool down)
{
	const struct row *row = link->end[end];
	double state = cell_number(window, row, COLUMN_STATE);

	link->amount[DOWN][end] = cell_number(window, row, COLUMN_LOST) > 0;
	link->amount[FLAPPING][end] = drops(row, !down);
	if (down)
		return;
	link->amount[UNREACHABLE][end] = cell_number(window, row, COLUMN_REACHABLE) == 0;
	link->amount[INACTIVE][end] = state > LINK_DOWN && state < LINK_ACTIVE;
	link->amount[ERRORS][end] = above(error_rate(row), options->error_rate);
	if (cell_number(window, row, COLUMN_DEGRADED) > 0)
		link->amount[DEGRADED][end] =
			fmax(1, cell_number(window, row, COLUMN_EXPECTED) /
					cell_number(window, row, COLUMN_BANDWIDTH));
	link->amount[CONGESTED][end] = above(row->cells[COLUMN_WAIT].peak, options->wait_rate);
	link->amount[SATURATED][end] = above(cell_number(window, row, COLUMN_SATURATED), 0);
}

bool link_has(const struct link *link, enum cause cause)
{
	return link->amount[cause][0] > 0 || link->amount[cause][1] > 0;
}

static void swap_ends(struct link *link)
{
	struct link old = *link;

	for (size_t end = 0; end < 2; end++) {
		link->end[end] = old.end[!end];
		for (enum cause cause = 0; cause < CAUSES; cause++)
			link->amount[cause][end] = old.amount[cause][!end];
	}
}

/* On a host, a window too short for a second reading says nothing of errors; -s 1 asks for that. */
static bool lacks_rates(const struct options *options, const struct window *window,
			const struct row *row)
{
	return !source_is_archive(window->source) && options->pcp.samples != 1 &&
	       cell_of(window, row, COLUMN_SYMBOL) && isnan(cell_rise(row, COLUMN_SYMBOL));
}

static void judge(const struct options *options, const struct window *window, struct links *links,
		  const struct row *row, const struct row *peer)
{
	struct link link = { .end = { row, peer } };
	double up = fmin(cell_number(window, row, COLUMN_UP), cell_number(window, peer, COLUMN_UP));

	for (size_t end = 0; end < 2 && link.end[end]; end++)
		judge_end(options, window, &link, end, up == 0);
	/* Without a subnet manager no port has an address, and that is the thing to mend. */
	if (link_has(&link, INACTIVE))
		link.amount[UNREACHABLE][0] = link.amount[UNREACHABLE][1] = 0;
	while (link.worst < CAUSES && !link_has(&link, link.worst))
		link.worst++;
	if (link.worst == CAUSES && up != 1) {
		links->unused += up == 0;
		/* An archive also lists the ports of other times. */
		links->unknown += isnan(up) && !source_is_archive(window->source);
		return;
	}
	if (link.worst < CAUSES && link.amount[link.worst][1] > link.amount[link.worst][0])
		swap_ends(&link);
	links->sick += link.worst < CAUSES;
	links->unrated += link.worst == CAUSES &&
			  (lacks_rates(options, window, row) || lacks_rates(options, window, peer));
	*ARRAY_ADD(links->all) = link;
}

static int worst_first(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	if (a->worst != b->worst)
		return a->worst < b->worst ? -1 : 1;
	if (a->worst < CAUSES && a->amount[a->worst][0] != b->amount[a->worst][0])
		return a->amount[a->worst][0] > b->amount[a->worst][0] ? -1 : 1;
	return strverscmp(a->end[0]->name, b->end[0]->name);
}

void links_judge(const struct options *options, struct window *window, struct links *links)
{
	const pmOptions *pcp = &options->pcp;

	window_read(window, pcp->samples > 0 ? pcp->samples : pcp->finish_optarg ? INT_MAX : 2);
	*links = (struct links){ 0 };
	ARRAY_FOREACH(row, window->rows) {
		const struct row *peer = peer_row(window, *row);

		/* A link with both ends monitored is judged once, from the end that sorts first. */
		if (!peer || strverscmp((*row)->name, peer->name) < 0)
			judge(options, window, links, *row, peer);
	}
	if (!links->all.count && (!links->unused || links->unknown))
		die("%s has no link state%s", source_name(window->source),
		    source_is_archive(window->source)
			    ? " at the end of that time; if the agent had stopped, end earlier with -T, else log the InfiniBand groups of pmlogconf"
			    : " yet; try again, or see the agent's log");
	if (links->all.count)
		qsort(links->all.at, links->all.count, sizeof(struct link), worst_first);
}

static char *degraded_text(const struct window *window, const struct row *row)
{
	const char *generation = cell_text(window, row, COLUMN_GENERATION);
	char form[64] = "";

	if (generation && cell_number(window, row, COLUMN_WIDTH) > 0)
		snprintf(form, sizeof(form), "%.0fx %s, ", cell_number(window, row, COLUMN_WIDTH),
			 generation);
	return mem_format("degraded: %s%s of %s", form,
			  in_units(cell_number(window, row, COLUMN_BANDWIDTH), "B/s").text,
			  in_units(cell_number(window, row, COLUMN_EXPECTED), "B/s").text);
}

char *cause_text(const struct window *window, const struct link *link, enum cause cause)
{
	const double *amounts = link->amount[cause];
	const struct row *row = link->end[amounts[1] > amounts[0]];
	const char *where = amounts[0] > 0 && amounts[1] > 0 ? "both ends" : row->name;
	double most = fmax(amounts[0], amounts[1]), sum = amounts[0] + amounts[1];

	switch (cause) {
	case UNREACHABLE:
		return mem_format("unreachable: no answer from %s", where);
	case FLAPPING:
		return mem_format("flapping: %.0f drop%s", most, most == 1 ? "" : "s");
	case INACTIVE:
		return mem_string("inactive: no subnet manager has set it up");
	case ERRORS:
		return mem_format("errors: %s at %s", in_units(sum, "/s").text, where);
	case DEGRADED:
		return degraded_text(window, row);
	case CONGESTED:
		return mem_format("congested: %s wait ticks/s at %s", in_units(sum, "").text,
				  where);
	case SATURATED:
		return mem_format("saturated: %.0f counter%s stuck at %s", sum, sum == 1 ? "" : "s",
				  where);
	default:
		return mem_string(cause_names[cause]);
	}
}
