/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "fabric/naming.h"
#include "monitor/fabric_source_private.h"

struct fabric_source *fabric_source_create(struct fabric *fabric, struct ratelog *log)
{
	struct fabric_source *fabric_source = mem_new(1, sizeof(*fabric_source));
	struct judge_source source = fabric_views(fabric_source);

	*fabric_source = (struct fabric_source){ .fabric = fabric,
						 .log = log,
						 .source = source,
						 .judge = judge_create(&source, fabric->now) };
	fabric_source->plans = (struct plan_source){ .fabric = fabric,
						     .log = log,
						     .judge = fabric_source->judge,
						     .source = &fabric_source->source };
	return fabric_source;
}

void fabric_source_destroy(struct fabric_source *fabric_source)
{
	judge_destroy(fabric_source->judge);
	plan_source_clear(&fabric_source->plans);
	free(fabric_source->booting.at);
	free(fabric_source);
}

struct judge *fabric_source_judge(const struct fabric_source *fabric_source)
{
	return fabric_source->judge;
}

void fabric_source_graph(const struct fabric_source *fabric_source, enum graph_extent extent,
			 struct graph *graph)
{
	graph_source_take(&(struct graph_source){ fabric_source->fabric, &fabric_source->source,
						  fabric_source->judge, extent },
			  graph);
}

usec_t fabric_source_run(struct fabric_source *fabric_source)
{
	const struct fabric *fabric = fabric_source->fabric;

	/* Until there is a config, nothing is known of what should be there. */
	if (!fabric_source->configured)
		return NEVER;
	/* Nor, just after the start, of what is excluded or meant to be down. */
	if (fabric_is_matching(fabric) && !fabric_source->matched_once)
		return NEVER;
	fabric_source->matched_once |= fabric_views_are_complete(fabric_source);
	if (fabric_source->booting.count && fabric_views_are_complete(fabric_source) &&
	    fabric_is_settled(fabric))
		fabric_changes_tell_booting(fabric_source);
	if (!fabric_source->patterns_checked && fabric_views_are_complete(fabric_source) &&
	    fabric_is_settled(fabric)) {
		fabric_source->patterns_checked = true;
		ARRAY_FOREACH(expectation, fabric->config->expectations)
			if (!fabric_expectation_matched(fabric, expectation))
				ratelog_say(
					fabric_source->log, fabric->now, true,
					"line %u of the config: \"expect %s\" matches no port, node or host",
					expectation->line, expectation->pattern);
	}
	if (fabric_views_are_complete(fabric_source) && fabric_is_settled(fabric))
		plan_source_run(&fabric_source->plans);
	return judge_run(fabric_source->judge, fabric->now);
}

static void forget_best(void *context, uint32_t index)
{
	struct fabric *fabric = ((struct fabric_source *)context)->fabric;

	fabric_forget_best(fabric, fabric->port_at.at[index]);
}

int fabric_source_clear(struct fabric_source *fabric_source, const char *name, const char *note)
{
	return judge_clear(fabric_source->judge, fabric_source->fabric->now, name, note,
			   forget_best);
}

static void forget_cable(void *context, uint32_t index)
{
	struct fabric *fabric = ((struct fabric_source *)context)->fabric;

	fabric_forget_cable(fabric, fabric->port_at.at[index]);
}

int fabric_source_forget(struct fabric_source *fabric_source, const char *name, const char *note)
{
	struct fabric *fabric = fabric_source->fabric;
	int error = judge_forget(fabric_source->judge, fabric->now, name, note, forget_cable);

	if (!error && fabric->discovery.rounds)
		fabric_name_found(fabric);
	return error;
}
