/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/host.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/devices.h"
#include "os/events.h"
#include "os/state_file.h"
#include "privsep/loader.h"

#define TICK_MS 1000
#define TRIM_TICKS 10
#define SIGNAL_STOP SIGUSR1
#define CONFIG_LINES_LOGGED 50
#define CONFIG_RETRY MINUTE
/* pmcd may start us while the agent that it dropped is still on its way out. */
#define LOCK_WAIT (3 * SEC)

/* Only this thread replaces the core's config, so it reads that without the lock. */
struct host {
	struct agent *agent;
	pthread_t thread;
	int signals;
	struct events *events;

	bool configured;
	uint64_t stamp; /* of the config's files, when last loaded */
	usec_t retry_at;
	unsigned retries, lines_logged;
};

void host_signals(sigset_t *signals)
{
	sigemptyset(signals);
	sigaddset(signals, SIGHUP);
	sigaddset(signals, SIGNAL_STOP);
}

static void claim_state_file(struct host *host, usec_t until)
{
	struct agent *agent = host->agent;
	const char *path = agent->options.state_path;
	bool busy;

	while ((busy = state_file_open(agent, path) == -EBUSY) && clock_now() < until)
		poll(NULL, 0, 20);
	agent_lock(agent);
	if (busy != agent->core->read_only)
		agent_log(
			agent, busy,
			busy ? "state file %s is in use by another agent; until that one ends, this one saves no totals and resets no counters"
			     : "state file %s is ours now",
			path);
	agent->core->read_only = busy;
	agent_unlock(agent);
}

static uint64_t stamp_of(const char *path)
{
	struct stat info;

	if (!path || stat(path, &info))
		return 0;

	int64_t facts[] = { (int64_t)info.st_ino, info.st_size, info.st_ctim.tv_sec,
			    info.st_ctim.tv_nsec };

	return hash_bytes(facts, sizeof(facts));
}

static uint64_t stamp_of_named(const struct config *config)
{
	return stamp_of(config->name_map_path) + stamp_of(config->mkey_path);
}

static void log_problem(void *context, const char *message)
{
	struct host *host = context;

	if (host->lines_logged < CONFIG_LINES_LOGGED)
		host->agent->options.log(true, message);
	else if (host->lines_logged == CONFIG_LINES_LOGGED)
		host->agent->options.log(true,
					 "more problems follow; pmdaib --check lists them all");
	host->lines_logged++;
}

static void follow_devices(struct agent *agent, const struct config *config)
{
	devices_scan(agent, config);
	ports_refresh(agent);
}

static void load_config(struct host *host, bool quietly)
{
	struct agent *agent = host->agent;
	const struct agent_options *options = &agent->options;
	struct report report = { .say = quietly ? NULL : log_problem, .context = host };
	/* Taken first, so that a change during the load is not missed. */
	uint64_t stamp = stamp_of(options->config_path);

	host->lines_logged = 0;

	struct config *config = loader_load(options->keeper, options->config_path,
					    options->config_is_default, &report);

	/* First, so that the ports of the new config find their local ports there. */
	if (config)
		follow_devices(agent, config);
	agent_lock(agent);
	agent->config_errors = report.errors;
	if (config) {
		if (agent->loaded)
			agent_log(agent, false, "%s: reloaded", options->config_path);
		core_configure(agent->core, clock_now(), config);
		agent_wake(agent);
	} else if (!quietly) {
		agent_log(agent, true, "%s: not loaded; %s", options->config_path,
			  host->configured ? "the last good config stays"
					   : "nothing is monitored until it is mended");
	}
	agent_unlock(agent);

	host->configured |= config != NULL;
	host->stamp = stamp + stamp_of_named(agent->core->config);
	/* A script may only have been early: at boot, before the fabric is up. */
	host->retries = config ? 0 : host->retries + 1;
	host->retry_at =
		config ? NEVER : clock_now() + usec_backoff(CONFIG_RETRY / 8, host->retries, HOUR);
}

static void watch_config(struct host *host, bool hangup)
{
	const struct agent *agent = host->agent;
	uint64_t stamp = stamp_of(agent->options.config_path) + stamp_of_named(agent->core->config);

	if (hangup || stamp != host->stamp)
		load_config(host, false);
	else if (clock_now() >= host->retry_at)
		load_config(host, true);
}

/* Returns the signal that ended the wait, if any. */
static unsigned wait_a_tick(struct host *host)
{
	struct signalfd_siginfo info;

	events_wait(host->events, host->signals, TICK_MS);
	return read(host->signals, &info, sizeof(info)) == sizeof(info) ? info.ssi_signo : 0;
}

static bool is_stopping(struct agent *agent)
{
	agent_lock(agent);

	bool stopping = agent->stopping;

	agent_unlock(agent);
	return stopping;
}

static void *run(void *context)
{
	struct host *host = context;
	struct agent *agent = host->agent;

	if (agent->options.state_path)
		claim_state_file(host, clock_now() + LOCK_WAIT);
	watch_config(host, true);
	agent_lock(agent);
	agent->loaded = true;
	agent_wake(agent);
	agent_unlock(agent);

	for (unsigned tick = 0;; tick++) {
		unsigned signal = wait_a_tick(host);

		if (is_stopping(agent))
			return NULL;
		if (agent->core->read_only)
			claim_state_file(host, 0);
		watch_config(host, signal == SIGHUP);
		/* Until there is a config, we cannot know which devices are excluded. */
		if (host->configured)
			follow_devices(agent, agent->core->config);
		/* A request for the labels of a large fabric leaves tens of megabytes behind. */
		if (tick % TRIM_TICKS == 0)
			malloc_trim(0);
	}
}

void host_start(struct agent *agent)
{
	struct host *host = mem_new(1, sizeof(*host));
	sigset_t signals;

	host_signals(&signals);
	host->agent = agent;
	host->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	host->events = events_create(agent);
	agent->host = host;
	if (pthread_create(&host->thread, NULL, run, host))
		abort();
}

bool host_stop(struct host *host, const struct timespec *deadline)
{
	pthread_kill(host->thread, SIGNAL_STOP);
	return !pthread_timedjoin_np(host->thread, NULL, deadline);
}
