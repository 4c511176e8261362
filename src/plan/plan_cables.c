/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of a plan's cables, in which each is once, however often its file names it. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "plan/plan_forms.h"

/* A dump gives an adapter's node GUID on every line, but may leave out its port GUID. */
static uint64_t guid_of(const struct plan_end *end)
{
	return end->node_guid ? end->node_guid : end->guid;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = hash * 131 + (uint64_t)tolower((unsigned char)*text);
	return hash;
}

static uint64_t hash_end(const struct plan_end *end)
{
	uint64_t node = guid_of(end) ? guid_of(end) : hash_text(hash_text(0, end->node), end->part);

	return hash_number(hash_number(node) + end->port);
}

static bool same_text(const char *a, const char *b)
{
	return !strcasecmp(a ? a : "", b ? b : "");
}

static bool same_end(const struct plan_end *a, const struct plan_end *b)
{
	return a->port == b->port && !memcmp(&a->panel, &b->panel, sizeof(a->panel)) &&
	       guid_of(a) == guid_of(b) &&
	       (guid_of(a) || (same_text(a->node, b->node) && same_text(a->part, b->part)));
}

static bool same_cable(const struct plan_end a[2], const struct plan_end b[2])
{
	return (same_end(&a[0], &b[0]) && same_end(&a[1], &b[1])) ||
	       (same_end(&a[0], &b[1]) && same_end(&a[1], &b[0]));
}

static struct plan_end copy_end(struct plan_end end)
{
	end.node = end.node && *end.node ? mem_string(end.node)
					 : mem_format("0x%016" PRIx64, guid_of(&end));
	end.part = end.part ? mem_string(end.part) : NULL;
	end.label = end.label ? mem_string(end.label) : NULL;
	return end;
}

static bool is_too_long(const char *name)
{
	return name && strlen(name) > PLAN_NAME_MAX;
}

void plan_add(struct plan_reader *reader, const struct plan_end end[2], uint32_t megabits)
{
	struct plan *plan = reader->plan;
	uint64_t hash = hash_end(&end[0]) + hash_end(&end[1]);
	uintptr_t place = (uintptr_t)map_get(&reader->seen, hash);
	struct plan_cable *twin = place ? &plan->cables.at[place - 1] : NULL;

	if (is_too_long(end[0].node) || is_too_long(end[1].node)) {
		plan_complain(reader, "a name is longer than the limit of %d bytes", PLAN_NAME_MAX);
	} else if (same_end(&end[0], &end[1])) {
		plan_complain(reader, "both ends are the same port");
	} else if (twin && same_cable(twin->end, end)) {
		if (megabits > twin->megabits)
			twin->megabits = megabits;
	} else if (plan->cables.count == PLAN_CABLES_MAX) {
		reader->full = true;
	} else {
		*ARRAY_ADD(plan->cables) = (struct plan_cable){
			.end = { copy_end(end[0]), copy_end(end[1]) },
			.megabits = megabits,
			.file = plan->files.at[plan->files.count - 1],
			.line = reader->report->line,
		};
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the cables move, their indexes stay */
		map_put(&reader->seen, hash, (void *)(uintptr_t)plan->cables.count);
	}
}

void plan_truncate(struct plan *plan, size_t count)
{
	while (plan->cables.count > count) {
		struct plan_cable *cable = &plan->cables.at[--plan->cables.count];

		for (int i = 0; i < 2; i++) {
			free(cable->end[i].node);
			free(cable->end[i].part);
			free(cable->end[i].label);
		}
	}
}
