/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/collector.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "os/state_file.h"

/* A fetch cannot interrupt poll(): under ibsim it sees nothing but umad descriptors. */
#define POLL_TIME (10 * MSEC)
/* Closing with a reply on its way crashes ibsim's shim. */
#define CLOSE_DELAY (3 * SEC)
#define INBOX_MAX 1024
#define FLUSH_BATCH 1000

struct channel {
	struct umad_handle handle;
	const struct local_port *local; /* whose replies arrive here */
	bool broken;
	usec_t retired_at;
};

/* See collector_connect(). */
struct connection {
	const struct local_port *local;
	struct channel *gsi, *smi;
};

/* The monitor runs under the lock and I/O does not, so MADs wait in an outbox and an inbox. */
struct letter {
	struct channel *channel;
	int length; /* received */
	bool lost;
	struct umad_message message;
};

struct collector {
	struct agent *agent;
	pthread_t thread;
	ARRAY(struct channel *) channels;
	ARRAY(struct connection) connections;
	struct state_file *state; /* or NULL */

	/* Only the collector's own thread uses these, so they need no lock. */
	ARRAY(struct letter) outbox, inbox;
	ARRAY(struct state_write) writes;
	ARRAY(struct pollfd) fds;
	ARRAY(struct channel *) polled;
	struct complaint send_fails;
};

static struct connection *connection_of(const struct collector *collector,
					const struct local_port *local)
{
	ARRAY_FOREACH(connection, collector->connections)
		if (connection->local == local)
			return connection;
	return NULL;
}

static void on_send(void *context, const struct packet *packet)
{
	struct collector *collector = context;
	const struct connection *way = connection_of(collector, packet->via);
	struct channel *channel = !way					       ? NULL
				  : class_table[packet->class].kind == MAD_SMP ? way->smi
									       : way->gsi;

	/* The monitor treats a MAD that never left like one that was lost: it times out. */
	if (!channel || channel->broken)
		return;

	struct letter *letter = ARRAY_ADD(collector->outbox);

	letter->channel = channel;
	umad_message_fill(&letter->message, &channel->handle, packet,
			  packet->via->facts.pkey_index);
}

static uint32_t on_save(void *context, const struct port *port, enum bank_id bank, uint32_t place)
{
	struct collector *collector = context;

	if (!collector->state)
		return place;
	return state_file_prepare(collector->state, port, bank, place,
				  ARRAY_ADD(collector->writes));
}

static void on_log(void *context, bool bad, const char *message)
{
	struct collector *collector = context;

	agent_log(collector->agent, bad, "%s", message);
}

void collector_take_state_file(struct collector *collector, struct state_file *file)
{
	collector->state = file;
}

struct channel *collector_add_channel(struct collector *collector, const struct umad_handle *handle)
{
	struct channel *channel = mem_new(1, sizeof(*channel));

	channel->handle = *handle;
	*ARRAY_ADD(collector->channels) = channel;
	return channel;
}

void collector_retire_channel(struct collector *collector, struct channel *channel)
{
	channel->retired_at = clock_now();
	ARRAY_FOREACH(connection, collector->connections) {
		if (connection->gsi == channel)
			connection->gsi = connection->smi = NULL;
		if (connection->smi == channel)
			connection->smi = NULL;
	}
	agent_wake(collector->agent);
}

void collector_connect(struct collector *collector, const struct local_port *local,
		       struct channel *gsi, struct channel *smi)
{
	struct connection *connection = connection_of(collector, local);

	if (!connection && !gsi && !smi)
		return;
	if (!connection)
		connection = ARRAY_ADD(collector->connections);
	*connection = (struct connection){ local, gsi, smi };
	if (gsi)
		gsi->local = local;
	if (smi)
		smi->local = local;
}

const struct umad_handle *channel_handle(const struct channel *channel)
{
	return &channel->handle;
}

bool channel_is_broken(const struct channel *channel)
{
	return channel->broken;
}

/* Lists the channels to poll, and picks one that is ready to be closed. */
static struct channel *sort_channels(struct collector *collector, usec_t now, usec_t *next)
{
	struct channel *closing = NULL;
	size_t kept = 0;

	collector->fds.count = collector->polled.count = 0;
	ARRAY_FOREACH(each, collector->channels) {
		struct channel *channel = *each;

		if (channel->retired_at && !closing && now >= channel->retired_at + CLOSE_DELAY) {
			closing = channel;
			continue;
		}
		collector->channels.at[kept++] = channel;
		if (channel->retired_at)
			*next = usec_min(*next, channel->retired_at + CLOSE_DELAY);
		if (!channel->broken && !channel->retired_at) {
			*ARRAY_ADD(collector->fds) =
				(struct pollfd){ channel->handle.fd, POLLIN, 0 };
			*ARRAY_ADD(collector->polled) = channel;
		}
	}
	collector->channels.count = kept;
	return closing;
}

/* dead says that poll() saw an error, which then reaches deliver() as a negative length. */
static void drain(struct collector *collector, struct channel *channel, bool dead)
{
	while (collector->inbox.count < INBOX_MAX) {
		struct letter *letter = ARRAY_ADD(collector->inbox);

		letter->channel = channel;
		letter->length = umad_message_receive(channel->handle.fd, &letter->message);
		if (letter->length == -EAGAIN && !dead)
			collector->inbox.count--;
		if (letter->length < 0)
			return;
		letter->lost = umad_message_is_lost(&letter->message);
	}
}

static void receive(struct collector *collector, usec_t until)
{
	usec_t wait = usec_max(0, usec_min(POLL_TIME, until - clock_now()));

	if (poll(collector->fds.at, collector->fds.count, (int)((wait + MSEC - 1) / MSEC)) <= 0)
		return;
	for (size_t i = 0; i < collector->fds.count; i++)
		if (collector->fds.at[i].revents)
			drain(collector, collector->polled.at[i],
			      collector->fds.at[i].revents & (POLLERR | POLLHUP));
}

/* Returns the last error. A MAD that cannot be sent comes straight back as lost. */
static int send_all(struct collector *collector)
{
	int result = 0;

	ARRAY_FOREACH(letter, collector->outbox) {
		int error = umad_message_send(letter->channel->handle.fd, &letter->message);

		if (error) {
			letter->lost = true;
			letter->length = MAD_BYTES;
			*ARRAY_ADD(collector->inbox) = *letter;
			result = error;
		}
	}
	collector->outbox.count = 0;
	return result;
}

static void deliver(struct collector *collector, usec_t now)
{
	ARRAY_FOREACH(letter, collector->inbox) {
		if (letter->length < 0)
			letter->channel->broken = true;
		else
			monitor_receive(collector->agent->monitor, now, letter->channel->local,
					letter->message.mad, (size_t)letter->length, letter->lost);
	}
	collector->inbox.count = 0;
}

/* Drops the lock meanwhile. Saves go first: a Set must not overtake the save that precedes it. */
static void do_io(struct collector *collector, struct channel *closing, usec_t next)
{
	struct agent *agent = collector->agent;
	struct state_file *state = collector->state;
	bool expecting = monitor_engine(agent->monitor)->in_flight,
	     sending = collector->outbox.count;

	agent_unlock(agent);
	if (collector->writes.count)
		state_file_write(state, collector->writes.at, collector->writes.count);
	collector->writes.count = 0;

	int error = send_all(collector);

	if (closing)
		umad_handle_close(&closing->handle);
	free(closing);
	/* After a failed send too: only poll() tells whether the device has gone. */
	if (expecting)
		receive(collector, collector->inbox.count ? 0 : next);
	agent_lock(agent);
	if (error && complaint_raise(&collector->send_fails, clock_now()))
		agent_log(agent, true, "cannot send a MAD: %s", strerror(-error));
	else if (sending && !error)
		complaint_clear(&collector->send_fails);
}

static void *run(void *context)
{
	struct collector *collector = context;
	struct agent *agent = collector->agent;
	struct monitor *monitor = agent->monitor;

	agent_lock(agent);
	/* The judge must have its memory back before it first runs. */
	while (agent->options.state_path && !agent->restored && !agent->stopping)
		agent_await_work(agent, NEVER);
	while (!agent->stopping) {
		usec_t now = clock_now();

		monitor_set_wall_clock(monitor, now, clock_wall());
		deliver(collector, now);

		usec_t next = monitor_advance(monitor, now);
		struct channel *closing = sort_channels(collector, now, &next);

		if (monitor_demand_is_met(monitor))
			agent_announce_readings(agent);
		if (monitor_history_is_unsaved(monitor))
			agent_announce_history(agent);
		if (monitor_engine(monitor)->in_flight || collector->writes.count || closing ||
		    agent_has_lines_to_log(agent))
			do_io(collector, closing, next);
		else
			agent_await_work(agent, next);
	}
	/* Saves what is left in batches, so that a large fabric needs no large buffer. */
	for (bool more = true; more;) {
		more = monitor_flush(monitor, FLUSH_BATCH);
		do_io(collector, NULL, 0);
		collector->inbox.count = 0;
	}
	agent_unlock(agent);
	return NULL;
}

struct collector *collector_create(struct agent *agent)
{
	struct collector *collector = mem_new(1, sizeof(*collector));

	collector->agent = agent;
	return collector;
}

struct monitor_io collector_monitor_io(struct collector *collector)
{
	return (struct monitor_io){ collector, on_send, on_save, on_log };
}

void collector_start(struct collector *collector)
{
	if (pthread_create(&collector->thread, NULL, run, collector))
		abort();
}

bool collector_stop(struct collector *collector, const struct timespec *deadline)
{
	return !pthread_timedjoin_np(collector->thread, NULL, deadline);
}
