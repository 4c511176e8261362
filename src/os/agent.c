/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/agent.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "os/collector.h"
#include "os/host.h"

#define STARTING_TIME (3 * SEC)

usec_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	/* Ahead by a day, so that "two intervals ago" is above zero even just after boot. */
	return DAY + now.tv_sec * SEC + now.tv_nsec / 1000;
}

void agent_lock(struct agent *agent)
{
	pthread_mutex_lock(&agent->mutex);
}

void agent_unlock(struct agent *agent)
{
	__typeof__(agent->log) log = agent->log;

	memset(&agent->log, 0, sizeof(agent->log));
	pthread_mutex_unlock(&agent->mutex);
	ARRAY_FOREACH(line, log) {
		agent->options.log(line->bad, line->text);
		free(line->text);
	}
	free(log.at);
}

void agent_log(struct agent *agent, bool bad, const char *format, ...)
{
	char raw[1024], text[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	*ARRAY_ADD(agent->log) =
		(struct log_line){ mem_string(text_printable(text, sizeof(text), raw)), bad };
}

void agent_wake(struct agent *agent)
{
	pthread_cond_signal(&agent->work);
}

void agent_wait(struct agent *agent, pthread_cond_t *condition, usec_t until)
{
	usec_t time = usec_min(until, clock_now() + HOUR) - DAY;
	struct timespec deadline = { .tv_sec = time / SEC, .tv_nsec = time % SEC * 1000 };

	pthread_cond_timedwait(condition, &agent->mutex, &deadline);
}

void agent_await_start(struct agent *agent, usec_t until)
{
	until = usec_min(until, agent->started_at + STARTING_TIME);
	for (usec_t now; (now = clock_now()) < until;) {
		if (agent->loaded && core_is_settled(agent->core))
			return;
		agent_wait(agent, &agent->done, usec_min(until, now + 5 * MSEC));
	}
}

static void block_signals(void)
{
	sigset_t signals;

	host_signals(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	/* A file that may not grow is an error like any other. */
	signal(SIGXFSZ, SIG_IGN);
}

struct agent *agent_start(const struct agent_options *options)
{
	struct agent *agent = mem_new(1, sizeof(*agent));
	pthread_condattr_t monotonic;

	agent->options = *options;
	agent->started_at = clock_now();
	pthread_mutex_init(&agent->mutex, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&agent->work, &monotonic);
	pthread_cond_init(&agent->done, &monotonic);
	pthread_condattr_destroy(&monotonic);
	block_signals();

	agent_lock(agent);
	collector_start(agent);
	host_start(agent);
	agent_unlock(agent);
	return agent;
}

bool agent_stop(struct agent *agent)
{
	struct timespec deadline;

	agent_lock(agent);
	agent->stopping = true;
	agent_wake(agent);
	agent_unlock(agent);

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 2;

	bool host_stopped = host_stop(agent->host, &deadline);

	return collector_stop(agent->collector, &deadline) && host_stopped;
}
