/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes HTML in which text stays text. */
#pragma once

#include <stdio.h>

#include "base/words.h"

/*
 * The format is markup, and may have %s, %zu and %% and nothing else. Each string is escaped, for
 * an element's text or an attribute in double quotes, and each number has its thousands set apart.
 */
void html(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* As "12,345". */
struct words html_figure(uint64_t number);
/* As "1 link" or "12,345 links". */
struct words html_count(uint64_t count, const char *noun);
/* An element that holds JSON for the page's script. */
void html_json(FILE *out, const char *id, const char *json);
