/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/server.h"

#define START_WAIT SEC

struct server *server_of(pmdaExt *pmda)
{
	return pmdaExtGetData(pmda);
}

bool server_enter(struct server *server)
{
	if (!instances_load(server->instances))
		return false;
	agent_lock(server->services->agent);
	agent_await_start(server->services->agent, clock_now() + START_WAIT);
	instances_sync(server->instances);
	return true;
}

void server_leave(struct server *server)
{
	agent_unlock(server->services->agent);
	instances_save(server->instances);
}
