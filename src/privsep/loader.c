/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "privsep/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "privsep/keeper.h"

__attribute__((format(printf, 3, 4))) static void remark(struct file_text *file, int error,
							 const char *format, ...)
{
	va_list args;

	file->error = error;
	va_start(args, format);
	vsnprintf(file->remark, sizeof(file->remark), format, args);
	va_end(args);
}

static usec_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SEC + time.tv_nsec / 1000;
}

static void too_slow(struct file_text *file)
{
	remark(file, -ETIMEDOUT, "did not finish within the limit of %d s", LOADER_RUN_SECONDS);
}

static void slurp(int fd, usec_t deadline, struct file_text *file)
{
	size_t room = 0;

	while (!file->error) {
		usec_t left = deadline - now();

		if (left <= 0 || !poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)(left / MSEC))) {
			too_slow(file);
			return;
		}
		if (file->length == room)
			file->text = mem_resize(file->text, room = room * 2 + 4096, 1);

		ssize_t got = read(fd, file->text + file->length, room - file->length);

		if (!got)
			return;
		if (got < 0 && errno != EINTR && errno != EAGAIN)
			remark(file, -errno, "%s", strerror(errno));
		else if (got > 0 && (file->length += (size_t)got) > LINES_FILE_MAX)
			remark(file, -EFBIG, "larger than the limit of %zu MiB",
			       LINES_FILE_MAX >> 20);
	}
}

static bool others_may_write(const struct stat *info)
{
	if (info->st_uid && info->st_uid != geteuid())
		return true;
	if (S_ISDIR(info->st_mode) && info->st_mode & S_ISVTX)
		return false;
	return info->st_mode & S_IWOTH || (info->st_mode & S_IWGRP && info->st_gid);
}

/* Returns the path to run, with no link in it that could be changed after this check. */
static char *trusted_path(const char *path, const struct stat *info, struct file_text *file)
{
	char *real = realpath(path, NULL), *copy = mem_string(real ? real : path);
	struct stat folder;

	if (others_may_write(info))
		remark(file, -EPERM, "not run, because other users may write it");
	else if (!real || stat(dirname(copy), &folder) || others_may_write(&folder))
		remark(file, -EPERM, "not run, because other users may write its folder");
	free(copy);
	if (!file->error)
		return real;
	free(real);
	return NULL;
}

static int spawn(char *path, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&actions);
	/* Standard input is pmcd's pipe. */
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);

	int error =
		posix_spawn(pid, path, &actions, &attributes, (char *[]){ path, NULL }, environ);

	/* A script with no "#!" line. */
	if (error == ENOEXEC)
		error = posix_spawn(pid, "/bin/sh", &actions, &attributes,
				    (char *[]){ "sh", path, NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void reap(pid_t pid, usec_t deadline, struct file_text *file)
{
	int status = 0;

	while (!file->error && !waitpid(pid, &status, WNOHANG)) {
		if (now() >= deadline)
			too_slow(file);
		poll(NULL, 0, 2);
	}
	if (file->error) {
		kill(-pid, SIGKILL);
		waitpid(pid, NULL, 0);
	} else if (WIFSIGNALED(status)) {
		remark(file, -ECHILD, "was killed by signal %d", WTERMSIG(status));
	} else if (WEXITSTATUS(status)) {
		remark(file, -ECHILD, "exited with status %d", WEXITSTATUS(status));
	}
}

static void run(char *path, usec_t deadline, struct file_text *file)
{
	int pipes[2];
	pid_t pid;

	if (pipe2(pipes, O_CLOEXEC)) {
		remark(file, -errno, "cannot be run: %s", strerror(errno));
		return;
	}

	int error = spawn(path, pipes[1], &pid);

	close(pipes[1]);
	if (error) {
		remark(file, -ECHILD, "cannot be run: %s", strerror(error));
	} else {
		slurp(pipes[0], deadline, file);
		reap(pid, deadline, file);
	}
	close(pipes[0]);
}

/* A file with no "#!" line is a plain config if it reads as one, and else a shell script. */
static bool is_program(const struct file_text *file)
{
	if (file->length >= 4 &&
	    (!memcmp(file->text, "#!", 2) || !memcmp(file->text, "\177ELF", 4)))
		return true;

	struct config *config = config_create();
	struct report quiet = { 0 };
	bool monitors = config_parse(config, file->text, file->length, &quiet) &&
			(config->local || config->listed.count || config->discover_all ||
			 config->discover.count);

	config_destroy(config);
	return quiet.errors && !monitors;
}

void loader_read(enum file_role role, const char *path, struct file_text *file)
{
	usec_t deadline = now() + LOADER_RUN_SECONDS * SEC;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat info;

	*file = (struct file_text){ 0 };
	if (fd < 0 || fstat(fd, &info)) {
		remark(file, -errno, "%s", strerror(errno));
		return;
	}
	slurp(fd, deadline, file);
	close(fd);
	if (file->error || role != FILE_CONFIG || !S_ISREG(info.st_mode) || !(info.st_mode & 0111))
		return;
	if (!is_program(file)) {
		remark(file, 0, "executable, but not a program, so it is read as text");
		return;
	}

	char *real = trusted_path(path, &info, file);

	free(file->text);
	file->text = NULL;
	file->length = 0;
	if (real)
		run(real, deadline, file);
	free(real);
}

char *loader_locate(const char *config_path, const char *path)
{
	const char *slash = strrchr(config_path, '/');

	if (*path == '/' || !slash)
		return mem_string(path);
	return mem_format("%.*s/%s", (int)(slash - config_path), config_path, path);
}

static void fetch(int keeper, enum file_role role, const char *path, struct file_text *file)
{
	if (keeper < 0 || !keeper_read(keeper, role, file))
		loader_read(role, path, file);
}

static void load_named(int keeper, struct config *config, enum file_role role,
		       struct report *report)
{
	bool is_map = role == FILE_NAME_MAP;
	char **path = is_map ? &config->name_map_path : &config->mkey_path;
	const char *config_path = report->file;
	struct file_text file;

	if (!*path)
		return;

	char *located = loader_locate(config_path, *path);

	free(*path);
	*path = located;
	fetch(keeper, role, located, &file);
	if (file.error) {
		report->line = is_map ? config->name_map_line : config->mkey_line;
		report_error(report, "%s: %s", located, file.remark);
	} else {
		report->file = located;
		(is_map ? config_parse_name_map : config_parse_mkey)(config, file.text, file.length,
								     report);
		report->file = config_path;
	}
	free(file.text);
}

struct config *loader_load(int keeper, const char *path, bool may_be_missing, struct report *report)
{
	struct config *config = config_create();
	struct file_text file;

	report->file = path;
	report->line = 0;
	fetch(keeper, FILE_CONFIG, path, &file);
	if (file.error == -ENOENT && may_be_missing) {
		config->local = true;
		return config;
	}
	if (file.error)
		report_error(report, "%s", file.remark);
	else if (file.remark[0])
		report_warning(report, "%s", file.remark);

	bool usable = !file.error && config_parse(config, file.text, file.length, report);

	free(file.text);
	if (!usable) {
		config_destroy(config);
		return NULL;
	}
	load_named(keeper, config, FILE_NAME_MAP, report);
	load_named(keeper, config, FILE_MKEY, report);
	return config;
}
