/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/events.h"

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One device's verbs context, which is opened only to hear its events. */
struct listener {
	char *name;
	uint64_t inode;
	struct ibv_context *context; /* or NULL */
	usec_t retry_at;
	unsigned tries;
};

struct events {
	const struct devices *devices;
	struct ports *ports;
	ARRAY(struct listener) listeners;
	ARRAY(struct pollfd) fds;
};

struct events *events_create(const struct devices *devices, struct ports *ports)
{
	struct events *events = mem_new(1, sizeof(*events));

	events->devices = devices;
	events->ports = ports;
	return events;
}

static void hang_up(struct listener *listener)
{
	if (listener->context)
		ibv_close_device(listener->context);
	listener->context = NULL;
	listener->tries = 0;
}

static void listen_to(struct listener *listener, usec_t now)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	for (struct ibv_device **device = list; device && *device; device++)
		if (!strcmp(ibv_get_device_name(*device), listener->name))
			listener->context = ibv_open_device(*device);
	if (list)
		ibv_free_device_list(list);
	if (listener->context)
		fcntl(listener->context->async_fd, F_SETFL, O_NONBLOCK);
	listener->retry_at = now + usec_backoff(SEC, listener->tries++, HOUR);
}

static bool has_listener(const struct events *events, const struct device *device)
{
	ARRAY_FOREACH(listener, events->listeners)
		if (!strcmp(listener->name, device->name))
			return true;
	return false;
}

static void match_devices(struct events *events)
{
	usec_t now = clock_now();
	const struct device *device;

	for (size_t i = 0; (device = devices_at(events->devices, i)); i++)
		if (!has_listener(events, device))
			*ARRAY_ADD(events->listeners) =
				(struct listener){ .name = mem_string(device->name),
						   .inode = device->inode };
	for (size_t i = events->listeners.count; i--;) {
		struct listener *listener = &events->listeners.at[i];

		device = devices_find(events->devices, listener->name);
		if (!device || device->inode != listener->inode) {
			hang_up(listener);
			free(listener->name);
			*listener = events->listeners.at[--events->listeners.count];
		} else if (listener->context) {
			/* Some drivers send no event when they are removed, and wait for us to
			 * close. */
			if (access(listener->context->device->dev_path, F_OK))
				hang_up(listener);
		} else if (now >= listener->retry_at) {
			listen_to(listener, now);
		}
	}
}

static bool translate(enum ibv_event_type type, enum local_event *event)
{
	switch (type) {
	case IBV_EVENT_PORT_ACTIVE:
		*event = EVENT_UP;
		return true;
	case IBV_EVENT_PORT_ERR:
		*event = EVENT_DOWN;
		return true;
	case IBV_EVENT_CLIENT_REREGISTER:
		*event = EVENT_REREGISTER;
		return true;
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_GID_CHANGE:
		*event = EVENT_CHANGE;
		return true;
	default:
		return false;
	}
}

static void take_events(struct events *events, struct listener *listener, short revents)
{
	bool dead = revents & (POLLERR | POLLHUP | POLLNVAL);
	struct ibv_async_event raw;
	enum local_event event;

	while (!ibv_get_async_event(listener->context, &raw)) {
		dead |= raw.event_type == IBV_EVENT_DEVICE_FATAL;
		if (translate(raw.event_type, &event))
			ports_note_event(events->ports, listener->name, raw.element.port_num,
					 event);
		ibv_ack_async_event(&raw);
	}
	if (dead) {
		hang_up(listener);
		listener->retry_at = clock_now() + SEC;
	}
}

void events_wait(struct events *events, int other_fd, int timeout_ms)
{
	match_devices(events);
	events->fds.count = 0;
	ARRAY_FOREACH(listener, events->listeners)
		*ARRAY_ADD(events->fds) =
			(struct pollfd){ listener->context ? listener->context->async_fd : -1,
					 POLLIN, 0 };
	*ARRAY_ADD(events->fds) = (struct pollfd){ other_fd, POLLIN, 0 };
	if (poll(events->fds.at, events->fds.count, timeout_ms) <= 0)
		return;
	for (size_t i = 0; i < events->listeners.count; i++)
		if (events->fds.at[i].revents)
			take_events(events, &events->listeners.at[i], events->fds.at[i].revents);
}
