/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one list of texts that the rows of the page's data refer to. */
#include "cli/out/report_parts.h"

void page_put_text(struct page_data *data, const char *text)
{
	size_t *place = text && *text ? map_get_name(&data->place_by_text, text) : &(size_t){ 0 };

	/* One allocation holds the place, and the text behind it. */
	if (!place) {
		size_t size = strlen(text) + 1;

		place = mem_new(1, sizeof(*place) + size);
		*ARRAY_ADD(data->texts) = memcpy(place + 1, text, size);
		*place = data->texts.count;
		map_put_name(&data->place_by_text, (char *)(place + 1), place);
	}
	json_unsigned(&data->json, NULL, *place);
}

void page_end_texts(struct page_data *data)
{
	json_open(&data->json, "texts", '[');
	json_text(&data->json, NULL, "");
	ARRAY_FOREACH(text, data->texts) {
		json_text(&data->json, NULL, *text);
		free(*text - sizeof(size_t));
	}
	json_close(&data->json, ']');
	free(data->texts.at);
	map_clear(&data->place_by_text);
}
