/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A build tool: prints pmns, help or the metric reference from the metric table. */
#include <ctype.h>

#include "pcp/metric.h"

#define NOTICE "Made from the metric table by \"make generated\"; do not edit."

/* The length of the part of name that follows prefix, or 0 if name is not below prefix. */
static size_t child_length(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(name, prefix, length) ? 0 : strcspn(name + length, ".");
}

static bool is_first_with_child(size_t index, size_t length)
{
	const char *name = metric_at(index)->name;

	for (size_t i = 0; i < index; i++) {
		const char *other = metric_at(i)->name;

		if (!strncmp(other, name, length) && (other[length] == '.' || !other[length]))
			return false;
	}
	return true;
}

/* prefix is empty, or ends in a dot. */
static void print_node(const char *prefix)
{
	size_t start = strlen(prefix);
	const struct metric *metric;

	printf("\ninfiniband%s%.*s {\n", start ? "." : "", start ? (int)start - 1 : 0, prefix);
	for (size_t i = 0; (metric = metric_at(i)); i++) {
		size_t length = child_length(metric->name, prefix);

		if (!length || !is_first_with_child(i, start + length))
			continue;
		if (metric->name[start + length])
			printf("\t%.*s\n", (int)length, metric->name + start);
		else
			printf("\t%-24s IB:%u:%u\n", metric->name + start, metric->cluster,
			       metric->item);
	}
	puts("}");
}

static void print_pmns(void)
{
	const struct metric *metric;

	puts("/* " NOTICE " */");
	print_node("");
	for (size_t i = 0; (metric = metric_at(i)); i++) {
		for (const char *dot = metric->name; (dot = strchr(dot, '.')); dot++) {
			size_t length = (size_t)(dot - metric->name);
			char *prefix = mem_format("%.*s.", (int)length, metric->name);

			if (is_first_with_child(i, length))
				print_node(prefix);
			free(prefix);
		}
	}
}

static void print_help(void)
{
	const struct metric *metric;
	char text[1024];

	puts("# " NOTICE);
	for (enum indom indom = 0; indom < INDOMS; indom++)
		printf("\n@ %d.%u %s\n%s\n", DOMAIN_INFINIBAND, indom, indom_table[indom].summary,
		       help_wrap(text, sizeof(text), indom_table[indom].help));
	for (size_t i = 0; (metric = metric_at(i)); i++)
		printf("\n@ infiniband.%s %s\n%s\n", metric->name, metric->summary,
		       help_wrap(text, sizeof(text), metric->help));
}

static void print_rows(enum indom indom)
{
	const struct metric *metric;

	puts("| Metric | PMID | Type | Semantics | Units | Meaning |\n|---|---|---|---|---|---|");
	for (size_t i = 0; (metric = metric_at(i)); i++) {
		pmDesc desc = metric_describe(metric, DOMAIN_INFINIBAND);

		if (metric->indom != indom)
			continue;
		printf("| `%s` | %s | %s | %s | %s | **%c%s.** %s |\n", metric->name,
		       pmIDStr(desc.pmid),
		       metric->shape == LABEL_GUID ? "GUID" : pmTypeStr(desc.type),
		       pmSemStr(desc.sem), pmUnitsStr(&desc.units), toupper(metric->summary[0]),
		       metric->summary + 1, metric->help);
	}
}

static void print_reference(void)
{
	puts("<!-- " NOTICE " -->\n# Metrics\n\n"
	     "Every name starts with `infiniband.`. What is not known has no value.\n"
	     "The type GUID is U64 when built for PCP up to 7.0.2, and STRING (`9803:9b03:0010:0001`) after;\n"
	     "`make GUID_STRINGS=0` or `1` overrides that.");
	for (enum indom indom = 0; indom < INDOMS; indom++) {
		printf("\n## Instance domain %d.%u: %s\n\n%s\n\n", DOMAIN_INFINIBAND, indom,
		       indom_table[indom].summary, indom_table[indom].help);
		print_rows(indom);
	}
	puts("\n## No instances: health, history, and the agent\n");
	print_rows(SINGLE);
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";

	if (!strcmp(what, "pmns")) {
		print_pmns();
	} else if (!strcmp(what, "help")) {
		print_help();
	} else if (!strcmp(what, "reference")) {
		print_reference();
	} else {
		fputs("usage: describe pmns|help|reference\n", stderr);
		return 2;
	}
	return 0;
}
