/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "privsep/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct question {
	bool open_port;
	enum file_role role;
	struct via via;
};

/* A port's descriptor rides along; a file's text follows. */
struct answer {
	struct umad_handle handle;
	struct file_text file;
};

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

struct keeper {
	int socket;
	char *path[FILE_MKEY + 1];
};

static void send_answer(int socket, struct answer *answer, int fd)
{
	union rights rights = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ answer, sizeof(*answer) },
				  .msg_iovlen = 1 };

	if (fd >= 0) {
		rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	if (sendmsg(socket, &message, MSG_NOSIGNAL) != sizeof(*answer))
		_exit(0);
}

static void serve_port(const struct keeper *keeper, struct via *via)
{
	struct answer answer = { .file.error = -EINVAL };

	via->device[CONFIG_DEVICE_MAX] = '\0';
	if (via->device[0] && !strchr(via->device, '/'))
		answer.file.error = umad_handle_open(&answer.handle, via->device, via->port);
	send_answer(keeper->socket, &answer, answer.file.error ? -1 : answer.handle.fd);
	if (!answer.file.error)
		umad_handle_close(&answer.handle);
}

static void learn_paths(struct keeper *keeper, const struct file_text *file)
{
	struct config *config = config_create();

	config_parse(config, file->text, file->length, &(struct report){ 0 });
	for (enum file_role role = FILE_NAME_MAP; role <= FILE_MKEY; role++) {
		const char *path = role == FILE_MKEY ? config->mkey_path : config->name_map_path;

		free(keeper->path[role]);
		keeper->path[role] = path ? loader_locate(keeper->path[FILE_CONFIG], path) : NULL;
	}
	config_destroy(config);
}

static void serve_file(struct keeper *keeper, enum file_role role)
{
	struct answer answer = { 0 };

	if (role > FILE_MKEY || !keeper->path[role])
		_exit(1);
	loader_read(role, keeper->path[role], &answer.file);

	char *text = answer.file.text;

	if (answer.file.error)
		answer.file.length = 0;
	else if (role == FILE_CONFIG)
		learn_paths(keeper, &answer.file);
	answer.file.text = NULL;
	send_answer(keeper->socket, &answer, -1);
	if (answer.file.length)
		send(keeper->socket, text, answer.file.length, MSG_NOSIGNAL);
	free(text);
	malloc_trim(0);
}

static _Noreturn void serve(int socket, const char *config_path)
{
	struct keeper keeper = { socket, { mem_string(config_path) } };
	struct question question;
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* pmcd must see its pipes close when the agent ends. */
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	prctl(PR_SET_NAME, "pmdaib-keeper");
	signal(SIGHUP, SIG_IGN);
	while (recv(socket, &question, sizeof(question), MSG_WAITALL) == sizeof(question)) {
		if (question.open_port)
			serve_port(&keeper, &question.via);
		else
			serve_file(&keeper, question.role);
	}
	_exit(0);
}

int keeper_start(const char *config_path)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return -1;

	pid_t pid = fork();

	if (!pid) {
		close(sockets[0]);
		serve(sockets[1], config_path);
	}
	close(sockets[1]);
	if (pid > 0)
		return sockets[0];
	close(sockets[0]);
	return -1;
}

static bool ask(int keeper, const struct question *question, struct answer *answer, int *fd)
{
	union rights rights = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ answer, sizeof(*answer) },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };

	if (send(keeper, question, sizeof(*question), MSG_NOSIGNAL) != sizeof(*question) ||
	    recvmsg(keeper, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof(*answer))
		return false;
	*fd = -1;
	if (CMSG_FIRSTHDR(&message))
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return true;
}

int keeper_open_port(int keeper, struct umad_handle *handle, const struct via *via)
{
	struct answer answer;
	int fd;

	if (!ask(keeper, &(struct question){ .open_port = true, .via = *via }, &answer, &fd))
		return -EACCES;
	*handle = answer.handle;
	handle->fd = fd;
	return answer.file.error || fd >= 0 ? answer.file.error : -EMFILE;
}

bool keeper_read(int keeper, enum file_role role, struct file_text *file)
{
	struct answer answer;
	int fd;

	if (!ask(keeper, &(struct question){ .role = role }, &answer, &fd))
		return false;
	*file = answer.file;
	if (!file->length)
		return true;
	file->text = mem_new(file->length, 1);
	if (recv(keeper, file->text, file->length, MSG_WAITALL) == (ssize_t)file->length)
		return true;
	free(file->text);
	return false;
}
