/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * bench-bare: the transport's limit. Sends one PortCountersExtended Get to each "LID PORT" of the
 * input, through the agent's window, and decodes nothing. Prints "SECONDS MADS".
 */
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/agent.h"
#include "os/umad.h"

int main(void)
{
	ARRAY(struct umad_message) messages = { 0 };
	struct umad_message reply;
	struct umad_handle handle;
	struct query query;
	char line[64], *rest;

	if (umad_handle_open(&handle, "ibsim0", 1))
		return 1;
	while (fgets(line, sizeof(line), stdin)) {
		struct address to = { .lid = (uint16_t)strtoul(line, &rest, 10), .qp = 1 };

		wire_get(&query, &(struct route){ .to = to }, ATTR_PORT_COUNTERS_EXT,
			 (uint8_t)strtoul(rest, NULL, 10));
		wire_set_tid(&query, (uint32_t)messages.count + 1);
		umad_message_fill(ARRAY_ADD(messages), &handle,
				  &(struct packet){ NULL, CLASS_PERF, to, 1000, query.mad }, 0);
	}

	usec_t began = clock_now();
	size_t sent = 0, got = 0;

	for (; got < messages.count; got++) {
		for (; sent < messages.count && sent - got < ENGINE_PMA_WINDOW; sent++)
			umad_message_send(handle.fd, &messages.at[sent]);
		if (umad_recv(handle.fd, &reply, &(int){ MAD_BYTES }, 2000) < 0 ||
		    umad_message_is_lost(&reply))
			break;
	}
	printf("%f %zu\n", usec_seconds(clock_now() - began), got);
	free(messages.at);
	return got < messages.count;
}
