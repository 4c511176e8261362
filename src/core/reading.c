/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a visit that goes port by port: counter pages, link state, and resets. */
#include <errno.h>
#include <string.h>

#include "core/core.h"
#include "core/roles.h"
#include "core/visit.h"

#define WIDE_CAPS (CAP_WIDE_TRAFFIC | CAP_WIDE_CASTS | CAP_WIDE_ERRORS)
#define REREADS_MAX 3

static void work(struct worker *worker);
static void got_page(struct request *request, int error, const uint8_t *data);

static struct worker *worker_of(struct request *request)
{
	return CONTAINER_OF(request, struct worker, request);
}

static unsigned caps_of(const struct worker *worker)
{
	const struct job *job = worker->job;

	return port_caps(&worker->visit->pma, job->link.valid ? &job->link.link : &job->port->link);
}

/* Where the page holds the counter in the form that this port is read by. */
static enum source source_in(enum page page, enum counter counter, unsigned caps)
{
	enum source source = counter_source(counter, caps);

	if (page == PAGE_EXTENDED)
		return source == SOURCE_WIDE ? source : SOURCE_NONE;
	return source == SOURCE_NARROW && counter_table[counter].page == page ? source
									      : SOURCE_NONE;
}

uint32_t reading_over_mark(const struct visit *visit, const struct bank *bank, enum page page)
{
	uint32_t select = 0;

	if (!bank || page == PAGE_EXTENDED)
		return 0;

	enum counter first = bank_first(bank->id);

	BITS_FOREACH(i, bank->known & ~bank->wide & ~bank->sysfs)
		if (bank->tally[i].last > visit->core->marks[first + i] &&
		    source_in(page, first + i, visit->pma.caps))
			select |= counter_table[first + i].select;
	return select;
}

static struct bank *staged_bank(struct job *job, enum page page)
{
	enum bank_id id = bank_of_page(page);

	if (!job->bank[id])
		job->bank[id] =
			job->port->bank[id] ? bank_copy(job->port->bank[id]) : bank_create(id);
	return job->bank[id];
}

static void ask_page(struct worker *worker, enum page page,
		     void (*done)(struct request *, int, const uint8_t *))
{
	const struct visit *visit = worker->visit;

	wire_ask_page(&worker->request.query, visit->address, page, worker->job->port->number,
		      visit->node.type != NODE_SWITCH);
	visit_send(worker, done);
}

static void note_refusal(struct worker *worker, int error)
{
	struct visit *visit = worker->visit;
	struct pma *pma = &visit->pma;

	if (error == -EOPNOTSUPP && worker->page == PAGE_EXTENDED) {
		pma->caps &= ~(unsigned)WIDE_CAPS;
		worker->job->pages |= BIT(PAGE_BASIC);
	} else if (error == -EOPNOTSUPP && BIT(worker->page) & PAGES_OPTIONAL) {
		pma->refused |= (uint8_t)BIT(worker->page);
	} else if (error == -EOPNOTSUPP || error == -EINVAL) {
		worker->job->refused |= (uint8_t)BIT(worker->page);
	}
}

/* Returns whether the worker has moved on. */
static bool failed(struct worker *worker, int error)
{
	visit_note_pma(worker, error);
	if (!error)
		return false;
	note_refusal(worker, error);
	work(worker);
	return true;
}

/* The two FEC layouts share one attribute, and the link may have retrained since it was read. */
static bool fits_fec_layout(const uint8_t *data, unsigned caps)
{
	uint64_t totals = 0, corrected = 0, uncorrectable = 0;

	for (enum counter c = C_FEC_CORR_BLOCK; c < C_FEC_CORR_LANE; c++)
		totals |= wire_counter(data, c, SOURCE_NARROW);
	for (unsigned lane = 0; lane < LANE_COUNT; lane++) {
		corrected |= wire_counter(data, C_FEC_CORR_LANE + lane, SOURCE_NARROW);
		uncorrectable |= wire_counter(data, C_FEC_UNCORR_LANE + lane, SOURCE_NARROW);
	}
	return caps & CAP_FEC_RS ? !uncorrectable && (totals || !corrected) : !totals;
}

/* A blank FEC page fits both layouts, so it does not show that this one's counters were cleared. */
static bool is_blank_fec(enum page page, const uint8_t *data)
{
	return page == PAGE_FEC && fits_fec_layout(data, CAP_FEC_RS) &&
	       fits_fec_layout(data, CAP_FEC_LANES);
}

/* Returns false, taking nothing, if a counter has fallen that the reading before did not show. */
static bool take_page(struct worker *worker, const uint8_t *data)
{
	struct job *job = worker->job;
	struct bank *bank = staged_bank(job, worker->page);
	enum counter first = bank_first(bank->id);
	enum source source = worker->page == PAGE_EXTENDED ? SOURCE_WIDE : SOURCE_NARROW;
	unsigned caps = caps_of(worker), count = bank_count(bank->id);
	uint32_t present = 0, fell = 0, confirmed = worker->fell;
	bool blank = is_blank_fec(worker->page, data);
	uint64_t readings[32];

	for (unsigned i = 0; i < count; i++) {
		if (!source_in(worker->page, first + i, caps))
			continue;
		present |= BIT(i);
		readings[i] = blank ? bank->tally[i].last : wire_counter(data, first + i, source);
		fell |= bank_fell(bank, i, source, readings[i]) ? BIT(i) : 0;
	}
	worker->fell = fell;
	if (fell & ~confirmed)
		return false;
	BITS_FOREACH(i, present) {
		unsigned saw = bank_add(bank, i, source, readings[i]);

		job->saw |= saw;
		job->saturations += (saw & SAW_SATURATION) != 0;
		job->link_fell |= first + i == C_LINK_DOWNED && saw & SAW_RISE;
		job->read_at[counter_table[first + i].group] = worker->request.sent;
	}
	if (worker->page == PAGE_BASIC)
		job->basic_at = worker->request.sent;
	if (bank->id == BANK_MAIN)
		wire_selects(data, &job->port_select, &job->counter_select);
	worker->fell = worker->rereads = 0;
	return true;
}

/* Whatever became of the Set, only the next reading can tell. */
static void set_ended(struct request *request, UNUSED int error, UNUSED const uint8_t *data)
{
	struct worker *worker = worker_of(request);

	ask_page(worker, worker->page, got_page);
}

static bool clear_page(struct worker *worker)
{
	struct visit *visit = worker->visit;
	struct core *core = visit->core;
	struct job *job = worker->job;
	struct port *port = job->port;
	struct bank *staged = staged_bank(job, worker->page);
	uint32_t select = reading_over_mark(visit, staged, worker->page);

	/* After a long wait the LID may be another port's. The next visit will try again. */
	if (!select || !roles_allow_reset(core, port) ||
	    core->now - visit->checked_at > usec_max(SEC, 2 * visit->timeout))
		return false;
	for (unsigned i = 0; i < bank_count(staged->id); i++) {
		const struct counter_info *info = &counter_table[bank_first(staged->id) + i];

		if (info->page == worker->page && info->select & select) {
			staged->clearing |= BIT(i);
			port->bank[staged->id]->clearing |= BIT(i);
		}
	}
	persist_now(core, port, staged->id);
	/* Our own clear could hide an equal rise in the switch's sums. */
	memset(visit->pma.still_since, 0, sizeof(visit->pma.still_since));
	memset(visit->target->pma.still_since, 0, sizeof(visit->pma.still_since));

	worker->cleared = job->set_sent = true;
	wire_clear_page(&worker->request.query, visit->address, worker->page, port->number, select);
	visit_send(worker, set_ended);
	/* A second try could clear what has been counted since the first. */
	worker->request.tries = 1;
	return true;
}

static void got_page(struct request *request, int error, const uint8_t *data)
{
	struct worker *worker = worker_of(request);

	if (failed(worker, error))
		return;
	if (worker->page == PAGE_FEC && !fits_fec_layout(data, caps_of(worker))) {
		worker->job->link_fell = true;
	} else if (!take_page(worker, data)) {
		if (worker->rereads++ < REREADS_MAX) {
			ask_page(worker, worker->page, got_page);
			return;
		}
	} else if (worker->visit->resetting && !worker->cleared && clear_page(worker)) {
		return;
	}
	work(worker);
}

/*
 * Some drivers answer any attribute that they do not know with PortCounters. So the first reply
 * for an optional page is read between two of PortCounters, and is real only if it differs.
 */
static void got_after(struct request *request, int error, const uint8_t *after)
{
	struct worker *worker = worker_of(request);
	struct pma *pma = &worker->visit->pma;
	bool differs = false, blank = true, cleared = false;

	if (failed(worker, error))
		return;
	for (enum counter c = 0; c <= C_QP1_DROP; c++) {
		uint64_t low = wire_counter(worker->before, c, SOURCE_NARROW);
		uint64_t value = wire_counter(worker->suspect, c, SOURCE_NARROW);
		uint64_t high = wire_counter(after, c, SOURCE_NARROW);

		cleared |= high < low;
		differs |= value < low || value > high;
		blank &= !low;
	}
	if (differs && !cleared) {
		pma->vetted |= (uint8_t)BIT(worker->page);
		worker->job->pages |= BIT(worker->page);
	} else if (!blank && !cleared) {
		pma->refused |= (uint8_t)BIT(worker->page);
	}
	work(worker);
}

static void got_suspect(struct request *request, int error, const uint8_t *data)
{
	struct worker *worker = worker_of(request);

	if (failed(worker, error))
		return;
	memcpy(worker->suspect, data, VET_BYTES);
	ask_page(worker, PAGE_BASIC, got_after);
}

static void got_before(struct request *request, int error, const uint8_t *data)
{
	struct worker *worker = worker_of(request);

	if (failed(worker, error))
		return;
	memcpy(worker->before, data, VET_BYTES);
	ask_page(worker, worker->page, got_suspect);
}

static void got_link(struct request *request, int error, const uint8_t *data)
{
	struct worker *worker = worker_of(request);
	struct visit *visit = worker->visit;
	struct job *job = worker->job;

	origin_note_sa(request, error);
	if (job->link.next == SMP_PORT_INFO && !error) {
		job->read_at[GROUP_LINK] = request->sent;
		visit->end_read = true;
	}
	/* A node that has stopped answering SMPs costs one timeout, not one for each port. */
	if (job->link.next == SMP_PORT_INFO && error == -ETIMEDOUT && ++visit->links_lost >= 3)
		for (unsigned i = visit->next_job; i < visit->job_count; i++)
			visit->jobs[i].link.next = 0;
	if (!error)
		visit->links_lost = 0;
	link_take(&job->link, &visit->node, &visit->end, data);
	work(worker);
}

static bool ask_link(struct worker *worker)
{
	const struct visit *visit = worker->visit;
	struct job *job = worker->job;
	struct route route = visit_route(visit);
	bool own_port = route.kind == ROUTE_DIRECT && visit->node.type != NODE_SWITCH;

	if (route.kind == ROUTE_SA &&
	    (job->link.next != SMP_PORT_INFO || !origin_can_ask_sa(visit->origin)))
		job->link.next = 0;
	if (!job->link.next || (visit->error && visit->heard_at))
		return false;
	wire_ask_node(&worker->request.query, &route, job->link.next,
		      own_port ? visit->origin->facts.smi_port : job->port->number);
	visit_send(worker, got_link);
	return true;
}

static bool ask_next_page(struct worker *worker)
{
	const struct pma *pma = &worker->visit->pma;
	struct job *job = worker->job;

	job->pages &= ~((pma->refused | job->port->refused) & PAGES_OPTIONAL);
	if (!(caps_of(worker) & (CAP_FEC_LANES | CAP_FEC_RS)))
		job->pages &= ~BIT(PAGE_FEC);
	if (!(pma->caps & WIDE_CAPS) && job->pages & BIT(PAGE_EXTENDED))
		job->pages = (job->pages & ~BIT(PAGE_EXTENDED)) | BIT(PAGE_BASIC);
	if (!job->pages || worker->visit->error)
		return false;
	worker->page = (enum page)__builtin_ctz(job->pages);
	job->pages &= ~BIT(worker->page);
	worker->cleared = false;
	worker->fell = worker->rereads = 0;
	if (BIT(worker->page) & PAGES_OPTIONAL & ~pma->vetted)
		ask_page(worker, PAGE_BASIC, got_before);
	else
		ask_page(worker, worker->page, got_page);
	return true;
}

/* The link comes first, since the layout of the FEC page depends on it. */
static bool find_work(struct worker *worker)
{
	struct visit *visit = worker->visit;

	while (!worker->job || !(ask_link(worker) || ask_next_page(worker))) {
		worker->job =
			visit->next_job < visit->job_count ? &visit->jobs[visit->next_job++] : NULL;
		if (!worker->job)
			return false;
	}
	return true;
}

/* One MAD at a time until the node has answered, and has shown which optional pages it has. */
static bool may_hurry(const struct visit *visit)
{
	unsigned unknown = PAGES_OPTIONAL & ~(unsigned)(visit->pma.vetted | visit->pma.refused);

	if (visit->next_job == visit->job_count || !(visit->heard_at || visit->checked_at))
		return false;
	return !(visit->jobs[visit->next_job].pages & unknown);
}

static void work(struct worker *worker)
{
	struct visit *visit = worker->visit;

	if (!find_work(worker) && !--visit->working) {
		visit_continue(visit);
		return;
	}
	for (unsigned i = 0; i < VISIT_WINDOW && i < visit->job_count && may_hurry(visit); i++)
		if (!visit->workers[i].job)
			visit->working += find_work(&visit->workers[i]);
}

void reading_start(struct visit *visit)
{
	visit->next_job = 0;
	visit->working = 1;
	work(visit->workers);
}
