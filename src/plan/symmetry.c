/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for what breaks a fabric's pattern: its rules, in the order in which they speak. */
#include <stdlib.h>
#include <string.h>

#include "plan/symmetry_rules.h"

static int by_kind_and_place(const void *left, const void *right)
{
	const struct oddity *a = left, *b = right;

	return a->kind != b->kind ? (int)a->kind - (int)b->kind : strverscmp(a->where, b->where);
}

void symmetry_find(struct symmetry *symmetry, const struct graph *graph)
{
	struct search search = { .symmetry = symmetry, .graph = graph };

	symmetry_of_names(&search);
	symmetry_of_switches(&search);
	symmetry_of_hosts(&search);
	symmetry_of_links(&search);
	ARRAY_SORT(symmetry->odd, by_kind_and_place);
	map_clear(&search.told);
}

void symmetry_find_names(struct symmetry *symmetry, const struct graph *graph)
{
	struct search search = { .symmetry = symmetry, .graph = graph };

	symmetry_of_names(&search);
	ARRAY_SORT(symmetry->odd, by_kind_and_place);
	map_clear(&search.told);
}

void symmetry_clear(struct symmetry *symmetry)
{
	ARRAY_FOREACH(odd, symmetry->odd) {
		free(odd->where);
		free(odd->text);
	}
	free(symmetry->odd.at);
	map_clear(&symmetry->acknowledged);
	*symmetry = (struct symmetry){ 0 };
}
