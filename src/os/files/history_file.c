/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/files/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files/quarantine.h"

/* What it may grow by beyond twice the whole, so that a small one is not replaced all the time. */
#define SLACK ((size_t)64 << 10)
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* Once it runs, all of this is the thread's alone. */
struct history_file {
	struct agent *agent;
	char *path, *draft_path;
	pthread_t thread;
	size_t size; /* as we left it; 0 if the next text must be a whole one */
	size_t whole_size; /* of the last whole text */
	unsigned failures; /* in a row */
	usec_t retry_at;
	struct complaint unwritable;
};

static int read_text(int fd, char **text, size_t *length)
{
	struct stat info;
	ssize_t got;

	if (fstat(fd, &info))
		return -errno;
	if (!S_ISREG(info.st_mode))
		return -EISDIR;
	if (info.st_size > (off_t)HISTORY_FILE_MAX)
		return -EFBIG;
	*text = mem_new((size_t)info.st_size + 1, 1);
	while ((got = read(fd, *text + *length, (size_t)info.st_size - *length)) > 0)
		*length += (size_t)got;
	return got < 0 ? -errno : 0;
}

/* Returns what is wrong with the file, to be released with free(); NULL if nothing is. */
static char *restore(struct agent *agent, const char *path, bool *partly_good)
{
	int fd = open(path, O_RDONLY | OPEN_FLAGS);
	char *text = NULL;
	size_t length = 0;
	int error = fd < 0 ? -errno : read_text(fd, &text, &length);
	struct history_reading reading = { 0 };

	if (fd >= 0)
		close(fd);
	agent_lock(agent);
	monitor_set_wall_clock(agent->monitor, clock_now(), clock_wall());
	if (!error)
		reading = history_restore(monitor_judge(agent->monitor), text, length);
	agent_unlock(agent);
	free(text);
	*partly_good = reading.damaged;
	if (error && error != -ENOENT)
		return mem_format("cannot be read: %s; history starts again", strerror(-error));
	if (reading.state == HISTORY_FOREIGN)
		return mem_string("is something else; history starts again");
	if (reading.state == HISTORY_NEWER)
		return mem_string("is from a newer version of the agent; history starts again");
	if (reading.damaged)
		return mem_format("is damaged: all but %zu of its lines are kept", reading.damaged);
	return NULL;
}

static int write_text(int fd, const char *text, size_t length)
{
	while (length) {
		ssize_t done = write(fd, text, length);

		if (done < 0)
			return -errno;
		text += done;
		length -= (size_t)done;
	}
	return 0;
}

/* Opened anew each time, so that we notice if someone has removed or changed it. */
static bool append(const struct history_file *file, const char *text, size_t length)
{
	int fd = open(file->path, O_WRONLY | O_APPEND | OPEN_FLAGS);
	struct stat info;

	if (fd < 0)
		return false;

	bool written = !fstat(fd, &info) && info.st_size == (off_t)file->size &&
		       file->size + length <= HISTORY_FILE_MAX && !write_text(fd, text, length);

	return !close(fd) && written;
}

/* The old file stays until the new one is on the disk, so that even a power cut leaves one. */
static int replace(const struct history_file *file, const char *text, size_t length)
{
	if (length > HISTORY_FILE_MAX)
		return -EFBIG;
	unlink(file->draft_path);

	int fd = open(file->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return -errno;

	int error = write_text(fd, text, length);

	if (!error && (fchmod(fd, 0644) || fsync(fd) || rename(file->draft_path, file->path)))
		error = -errno;
	close(fd);
	if (error)
		unlink(file->draft_path);
	return error;
}

static void note_outcome(struct history_file *file, int error)
{
	usec_t now = clock_now();

	file->retry_at = error ? now + usec_backoff(SEC, file->failures, MINUTE) : 0;
	file->failures = error ? file->failures + 1 : 0;
	agent_lock(file->agent);
	if (error && complaint_raise(&file->unwritable, now))
		agent_log(
			file->agent, true,
			"history file %s cannot be written: %s; what happens from now on may not survive a restart",
			file->path, strerror(-error));
	else if (!error && complaint_clear(&file->unwritable))
		agent_log(file->agent, false, "history file %s can be written again", file->path);
	agent_unlock(file->agent);
}

/* Drops the lock meanwhile. An append that fails is no trouble yet: a whole text is tried next. */
static void save(struct history_file *file)
{
	struct agent *agent = file->agent;
	bool whole = !file->size || file->size > 2 * file->whole_size + SLACK;
	size_t length;
	char *text = history_save(monitor_judge(agent->monitor), whole, &length);
	uint64_t asked = agent->history.asked;
	uint64_t serial = findings_serial(judge_findings(monitor_judge(agent->monitor)));
	int error = 0;

	agent_unlock(agent);
	if (whole) {
		error = replace(file, text, length);
		file->size = file->whole_size = error ? 0 : length;
	} else {
		file->size = append(file, text, length) ? file->size + length : 0;
	}
	free(text);
	if (whole)
		note_outcome(file, error);
	agent_lock(agent);
	if (file->size)
		agent->history.serial = serial;
	if (whole || file->size) {
		agent->history.answered = asked;
		agent->history.failed = error;
		agent_announce_readings(agent);
	}
}

static bool is_due(const struct history_file *file)
{
	const struct agent *agent = file->agent;

	if (agent->history.answered != agent->history.asked)
		return true;
	return file->size ? history_is_unsaved(monitor_judge(agent->monitor))
			  : clock_now() >= file->retry_at;
}

static void *run(void *context)
{
	struct history_file *file = context;
	struct agent *agent = file->agent;

	agent_lock(agent);
	while (!agent->stopping) {
		if (is_due(file))
			save(file);
		else
			agent_await_history(agent, file->size ? NEVER : file->retry_at);
	}
	/* The last changes; and the whole, if they cannot be appended. */
	if (file->size)
		save(file);
	if (!file->size)
		save(file);
	agent_unlock(agent);
	return NULL;
}

struct history_file *history_file_start(struct agent *agent, const char *path)
{
	bool partly_good;
	char *fault = restore(agent, path, &partly_good);
	/* Its good lines stay in place until they are saved anew, which a full disk may prevent. */
	char *kept_as = partly_good ? quarantine_link(path) : NULL;

	if (fault && !kept_as)
		kept_as = quarantine_move(path);

	bool usable = !fault || kept_as;

	agent_lock(agent);
	agent->history.running = usable;
	if (fault)
		agent_log(agent, true, "history file %s %s, and %s%s", path, fault,
			  kept_as ? "the file is now "
				  : "will not be saved, as the file cannot be moved",
			  kept_as ? kept_as : "");
	agent_unlock(agent);
	free(fault);
	free(kept_as);
	if (!usable)
		return NULL;

	struct history_file *file = mem_new(1, sizeof(*file));

	*file = (struct history_file){ .agent = agent,
				       .path = mem_string(path),
				       .draft_path = mem_format("%s.new", path) };
	if (pthread_create(&file->thread, NULL, run, file))
		abort();
	return file;
}

int history_file_await(struct agent *agent, usec_t until, usec_t deadline)
{
	if (!agent->history.running)
		return -EIO;

	uint64_t ticket = ++agent->history.asked;

	agent_announce_history(agent);
	while (agent->history.answered < ticket && clock_now() < until)
		if (!agent_await_readings_by(agent, until, deadline))
			return -ETIMEDOUT;
	return agent->history.answered >= ticket && !agent->history.failed ? 0 : -EIO;
}

bool history_file_stop(struct history_file *file, const struct timespec *deadline)
{
	agent_lock(file->agent);
	agent_announce_history(file->agent);
	agent_unlock(file->agent);
	if (pthread_timedjoin_np(file->thread, NULL, deadline))
		return false;
	free(file->path);
	free(file->draft_path);
	free(file);
	return true;
}
