/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The poll job's calls: above all, what each change of the fabric means for what is read next. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/poll/cadence.h"
#include "jobs/poll/lookout.h"
#include "jobs/poll/schedule.h"
#include "jobs/poll/visit.h"

static const char *cause_of(int error)
{
	switch (error) {
	case -ENOENT:
		return "the subnet manager knows no path to it; is this a port GUID of this subnet?";
	case -EHOSTDOWN:
		return "no subnet manager answers to say where it is";
	case -EADDRNOTAVAIL:
		return "it has no valid LID";
	case -ESTALE:
		return "another port answers at its LID";
	case -ETIMEDOUT:
		return "it does not answer, or the route to it is broken";
	case -EBUSY:
		return "it keeps answering that it is busy";
	case -EXDEV:
		return "it redirects queries to another LID";
	default:
		return "its replies are refusals or malformed";
	}
}

static void failed(struct poll_job *poll, struct polled *polled, int error)
{
	const struct target *target = polled->target;
	const struct local_port *via = target_via(target);
	char text[TARGET_TEXT_MAX];

	polled->checked_at = 0;
	/* A fault of the local port is reported there, not once for every target behind it. */
	if (via && error != -ENETDOWN && error != -ENODEV && target_roles(target) &&
	    complaint_raise(&polled->unreachable, poll->job.fabric->now))
		polled->unreachable.open =
			JOB_LOG(&poll->job, true, "%s is unreachable via %s: %s",
				target_text(target, text), via->name, cause_of(error));
	/* If a cable is out, the other end knows. It is asked on, unless the sweep sees to it. */
	TARGET_FOREACH_PORT(port, target) {
		if (!port->roles || !port_is_cabled(port) || port->peer->target == target)
			continue;
		if (target->failures <= 2 || !port->peer->target->subnet || !port->peer->roles)
			schedule_want(poll, port->peer, BIT(GROUP_LINK));
	}
}

/*
 * After a change at a local port, the paths through it are marked stale but kept. The identity
 * check makes an old path safe, and the SM may be down. Each is resolved again at its own phase of
 * the sweep, so that the SA gets no burst. Only targets that have failed, were never read or have a
 * read pending are tried at once.
 */
static void retry_behind(struct poll_job *poll, const struct local_port *local, bool distrust)
{
	ARRAY_FOREACH(each, poll->job.fabric->targets) {
		const struct target *target = *each;
		struct polled *polled = polled_of(poll, target);

		if (target_via(target) != local)
			continue;
		if (distrust) {
			polled->path_stale = target->address.lid;
			polled->checked_at = 0;
		}
		polled->sa_asked_at = 0;
		if (target->failures || !target->seen || polled->wanted)
			schedule_soon(poll, polled);
	}
}

/* The node may have other firmware now, so whatever it refused is asked for again. */
static void forget_pma(struct polled *polled)
{
	polled->pma = (struct pma){ 0 };
	polled->pma_epoch++;
}

static void target_changed(struct poll_job *poll, struct polled *polled,
			   const struct change *change)
{
	const struct target *target = change->target;
	char text[TARGET_TEXT_MAX];

	switch (change->kind) {
	case CHANGE_NODE:
		if (change->was.number && change->was.number != change->is.number)
			forget_pma(polled);
		break;
	case CHANGE_DESCRIPTION:
		if (change->was.number)
			forget_pma(polled);
		break;
	case CHANGE_LID:
		polled->checked_at = 0;
		if (change->is.number && target->failures)
			schedule_soon(poll, polled);
		break;
	case CHANGE_INSTANCES:
		if (change->is.number)
			schedule_soon(poll, polled);
		break;
	case CHANGE_SURVEYED:
		/* This spares each node's first visit an identity check. */
		if (change->at && !target->seen)
			polled->checked_at = change->at;
		if (target->failures)
			schedule_soon(poll, polled);
		break;
	case CHANGE_ANSWERED:
		if (complaint_clear(&polled->unreachable))
			JOB_LOG(&poll->job, false, "%s is reachable again",
				target_text(target, text));
		break;
	case CHANGE_FAILED:
		failed(poll, polled, change->is.error);
		break;
	case CHANGE_LINK:
		/* Only an answer from after the fall shows that the switch did not go with its
		 * link. */
		if (target->node.type == NODE_SWITCH && change->port->roles & ROLE_FOUND &&
		    link_is_up(&change->was.link) && !link_is_up(&change->is.link))
			schedule_want(poll, change->port, BIT(GROUP_LINK));
		break;
	case CHANGE_CABLE:
		/* No sweep visits another shard's node, so its first visit is asked for here. */
		if (change->port->mute_probes == MUTE_PROBES && port_is_cabled(change->port) &&
		    port_bars_walks(change->port->peer) && !change->port->peer->roles)
			schedule_want(poll, change->port->peer, BIT(GROUP_LINK));
		break;
	case CHANGE_LINK_DOUBTED:
		schedule_want(poll, change->port, BIT(GROUP_LINK));
		break;
	case CHANGE_PEER_DOUBTED:
		polled_port_of(poll, change->port)->refused = 0;
		break;
	default:
		break;
	}
}

static void configured(struct poll_job *poll, usec_t old_interval)
{
	if (old_interval != poll->job.fabric->config->interval)
		schedule_rephase(poll);
	cadence_plan(poll);
}

static void keep_busy(struct poll_job *poll)
{
	ARRAY_FOREACH(target, poll->job.fabric->leaving) {
		const struct polled *polled = polled_of(poll, *target);

		if (polled->state != POLLED_IDLE || polled->resolving)
			fabric_keep(poll->job.fabric, *target);
	}
}

static void drop_leaving(struct poll_job *poll)
{
	ARRAY_FOREACH(target, poll->job.fabric->leaving)
		schedule_remove(poll, polled_of(poll, *target));
	fabric_wipe_targets(poll->job.fabric, &poll->targets);
	fabric_wipe_ports(poll->job.fabric, &poll->ports);
}

static void poll_changed(struct job *job, const struct change *change)
{
	struct poll_job *poll = poll_of(job);

	if (change->target)
		target_changed(poll, polled_of(poll, change->target), change);
	else if (change_upsets_paths(change) || change->kind == CHANGE_SA_BACK)
		retry_behind(poll, change->local, change_upsets_paths(change));
	else if (change->kind == CHANGE_CONFIG)
		configured(poll, (usec_t)change->was.number);
	else if (change->kind == CHANGE_INTERVAL)
		schedule_rephase(poll);
	else if (change->kind == CHANGE_SWITCHES_DOUBTED)
		poll->lookout.due = true;
	else if (change->kind == CHANGE_LEAVING)
		keep_busy(poll);
	else if (change->kind == CHANGE_LEFT)
		drop_leaving(poll);
}

static usec_t poll_run(struct job *job)
{
	usec_t next = lookout_run(poll_of(job));

	return usec_min(next, schedule_run(poll_of(job)));
}

static bool poll_is_settled(const struct job *job)
{
	return schedule_is_idle(poll_of(job));
}

static void poll_destroy(struct job *job)
{
	struct poll_job *poll = poll_of(job);

	visits_abandon(poll);
	free(poll->heap.at);
	sparse_clear(&poll->targets);
	sparse_clear(&poll->ports);
}

JOB(poll);
