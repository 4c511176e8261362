/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/attempt.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "cli/message.h"

/* Only a child whose work has returned exits with this much or more; its status is added. */
#define RETURNED 64

static _Noreturn void be_child(attempt_work *work, void *context, pid_t parent, int messages,
			       int result)
{
	FILE *file = fdopen(result, "w");

	signal(SIGTERM, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent || !file || dup2(messages, STDERR_FILENO) < 0)
		_exit(EXIT_UNKNOWN);

	int status = work(context, file);

	if (fflush(NULL))
		die("cannot write: %s", strerror(errno));
	_exit(RETURNED + status);
}

static char *contents_of(int fd, size_t *size)
{
	off_t end = lseek(fd, 0, SEEK_END);
	size_t room = end > 0 ? (size_t)end : 0;
	char *bytes = mem_new(room + 1, 1);
	ssize_t got = pread(fd, bytes, room, 0);

	*size = got > 0 ? (size_t)got : 0;
	return bytes;
}

static void add_message(struct attempt *attempt, const char *text)
{
	char *before = attempt->message, *printable = text_printable_copy(text);

	attempt->message = mem_format("%s%s%s", before, *before ? "; " : "", printable);
	free(printable);
	free(before);
}

static void take_messages(struct attempt *attempt, int fd)
{
	size_t size, prefix = strlen(MESSAGE_PREFIX);
	char *text = contents_of(fd, &size), *rest = text;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			add_message(attempt,
				    strncmp(line, MESSAGE_PREFIX, prefix) ? line : line + prefix);
	free(text);
}

/* The child writes to files in memory, since it could fill a pipe while we wait. */
struct attempt attempt_run(attempt_work *work, void *context)
{
	struct attempt attempt = { .status = EXIT_UNKNOWN, .message = mem_string("") };
	int messages = memfd_create("messages", MFD_CLOEXEC);
	int result = memfd_create("result", MFD_CLOEXEC), status = 0;
	pid_t parent = getpid(), child = -1;

	/* If that were inherited as ignored, the child's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	if (messages >= 0 && result >= 0)
		child = fork();
	if (!child)
		be_child(work, context, parent, messages, result);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
		free(attempt.message);
		attempt.message = mem_format("cannot start a process: %s", strerror(errno));
	} else {
		take_messages(&attempt, messages);
	}
	if (WIFEXITED(status) && WEXITSTATUS(status) >= RETURNED) {
		attempt.status = WEXITSTATUS(status) - RETURNED;
		attempt.result = contents_of(result, &attempt.result_size);
	} else if (WIFSIGNALED(status)) {
		add_message(&attempt, strsignal(WTERMSIG(status)));
	} else if (!*attempt.message) {
		add_message(&attempt, "it ended without saying why");
	}
	if (messages >= 0)
		close(messages);
	if (result >= 0)
		close(result);
	return attempt;
}

void attempt_clear(struct attempt *attempt)
{
	free(attempt->message);
	free(attempt->result);
	*attempt = (struct attempt){ 0 };
}
