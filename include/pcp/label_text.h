/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Text as the value of a label. pmproxy writes a byte above 127 as \xNN, which Prometheus's format
 * does not allow, so labels are in ASCII.
 */
#pragma once

#include "base/json.h"

/*
 * Adds the label, cut to what libpcp takes. A character is spelt in ASCII if the C library knows
 * how, and else as <U+4E2D>. What is not printable becomes '?'.
 */
void label_text_add(struct json *json, const char *name, const char *text);
/* For an instance name that is not ASCII, adds the label that pmproxy then shows in its place. */
void label_text_add_instance(struct json *json, const char *instance_name);
