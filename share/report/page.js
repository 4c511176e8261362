// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the report from its JSON. Text enters the page only as text nodes, never as markup.
"use strict";

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const figure = number => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const series = name => report.periods.map(period => period[name]);

function html(tag, className, ...children) {
	const element = document.createElement(tag);

	element.className = className;
	element.append(...children);
	return element;
}

function svg(tag, attributes, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);

	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

const remark = text => html("p", "quiet", text);
const badge = word => html("span", `badge ${word}`, word);

// A column is its heading and its class. A cell is a text, an element, or a list of those.
function table(columns, rows) {
	const line = (tag, cells) => html("tr", "", ...cells.map((cell, i) => html(tag, columns[i][1], ...[cell].flat())));

	return html("table", "", html("thead", "", line("th", columns.map(column => column[0]))),
		html("tbody", "", ...rows.map(row => line("td", row))));
}

const leftOut = (shown, all) => shown < all ? remark(`${figure(all - shown)} more are left out; -l raises the limit.`) : "";

// --- The summary and the findings

function verdict() {
	const { open, links, sick, unjudged, doubt } = report;
	const alarms = open.critical + open.warning;

	if (alarms)
		return [open.critical ? "critical" : "warning", `${counted(alarms, "fault")} ${alarms === 1 ? "needs" : "need"} attention`];
	if (doubt || unjudged || !links)
		return ["unjudged", "Cannot tell whether the fabric is healthy"];
	if (sick || open.acknowledged)
		return ["acknowledged", "Every open fault has been acknowledged"];
	return ["good", `${counted(links, "link")} healthy${report.live ? "" : " at the end"}`];
}

function drawSummary() {
	const [tone, words] = verdict();
	const tile = (number, label, tone) => html("div", `tile ${number ? tone : ""}`, html("b", "", figure(number)), label);

	document.title = `InfiniBand report: ${report.source}, ${report.to}`;
	byId("span").append(`InfiniBand report · ${report.source} · ${report.from} to ${report.to}`);
	byId("verdict").append(words);
	byId("verdict").className = tone;
	byId("doubt").append(report.doubt ? `This may not be all: ${report.doubt}.` : "");
	byId("doubt").append(report.left_out ? ` In the history, ${report.left_out}.` : "");
	byId("tiles").append(
		tile(report.links, "links", ""),
		tile(report.sick, "sick links", report.open.critical ? "critical" : "warning"),
		tile(report.unjudged, "not judged", "unjudged"),
		tile(report.open.critical, "critical findings", "critical"),
		tile(report.open.warning, "warnings", "warning"),
		tile(report.open.acknowledged, "acknowledged", "acknowledged"),
		tile(sum(series("ended")), "faults ended", "healed"));
}

function drawFindings() {
	const rows = report.findings.map(finding => [
		badge(finding.acknowledged ? "acknowledged" : finding.severity),
		[html("b", "", finding.where), html("div", "quiet", finding.when)],
		[html("b", "", finding.cause), ` ${finding.what}`, html("div", "quiet", finding.advice),
			...finding.acks.map(ack => html("div", "quiet", ack.text))],
	]);

	byId("findings").append(
		rows.length ? table([["Severity", "tight"], ["Where", "where"], ["What, and what to do", ""]], rows) : remark("None."),
		leftOut(rows.length, sum(Object.values(report.open))));
}

function drawInventory() {
	const lots = (all, noun, keys) => !all.length ? "" : table(
		[[noun, "tight"], ...Object.values(keys).map(heading => [heading, "tight"]), ["Odd ones", ""]],
		all.map(lot => [figure(lot.count), ...Object.keys(keys).map(key => `${lot[key] ?? "-"}`), lot.odd.join(", ")]));

	byId("inventory").hidden = !report.models.length && !report.cables.length;
	byId("inventory").append(
		lots(report.models, "Nodes", { psid: "PSID", device: "Device", firmware: "Firmware" }),
		lots(report.cables, "Cables", { vendor: "Vendor", part: "Part", kind: "Kind", length: "Metres" }));
}

// --- The timeline and the worst links

const EVENTS_UNFOLDED = 6;

// A bar for each period, stacked from layers of [tone, noun, counts]. A count of 1 always shows.
function bars(layers) {
	const HEIGHT = 40, LEAST = 3, WIDTH = 10;
	const totals = report.periods.map((_, i) => sum(layers.map(layer => layer[2][i])));
	const most = Math.max(...totals), right = totals.length * WIDTH;
	const picture = svg("svg", { viewBox: `0 0 ${right} ${HEIGHT}`, preserveAspectRatio: "none" },
		svg("path", { class: "axis", d: `M0 ${HEIGHT - 0.5}H${right}` }));

	report.periods.forEach((period, i) => {
		let top = HEIGHT;

		for (const [tone, noun, counts] of layers.filter(layer => layer[2][i])) {
			const height = LEAST + (HEIGHT - LEAST * layers.length) * counts[i] / most;

			top -= height;
			picture.append(svg("rect", { class: `fill ${tone}`, x: i * WIDTH + 1, y: top, width: WIDTH - 2, height },
				svg("title", {}, `${counted(counts[i], noun)} from ${period.from}`)));
		}
	});
	return picture;
}

function strip(label, ...layers) {
	const total = sum(layers.flatMap(layer => layer[2]));

	return html("div", "strip", html("div", "", label, html("small", "quiet", `${figure(total)} in all`)), bars(layers));
}

function eventTable(events) {
	const word = event => event.severity && event.kind !== "ended" ? event.severity : event.kind;

	return table([["When", "tight"], ["Event", "tight"], ["", ""]], events.map(event =>
		[event.when, badge(word(event)), [html("b", "", event.severity ? event.cause : ""), ` ${event.text}`]]));
}

function drawTimeline() {
	const { periods, events } = report;
	const times = [0, 1, 2, 3].map(quarter => periods[quarter * periods.length / 4].from).concat(report.to);
	const brief = time => report.end - report.start < 86400 ? time.slice(11) : time.slice(5, 16);
	const earlier = events.slice(EVENTS_UNFOLDED);

	byId("timeline").append(
		strip("Faults raised", ["critical", "critical finding", series("critical")], ["warning", "warning", series("warning")]),
		strip("Link drops", ["step4", "drop", series("drops")]),
		strip("Errors", ["step3", "error", series("errors")]),
		html("div", "strip", html("div", ""), html("div", "ticks quiet", ...times.map(time => html("span", "", brief(time))))),
		report.live ? remark("From the agent's history. It is blank while the agent is not running, and takes counts in batches, so the latest may be missing.") : "",
		events.length ? eventTable(events.slice(0, EVENTS_UNFOLDED)) : remark("No event was recorded."),
		earlier.length ? html("details", "", html("summary", "", counted(earlier.length, "earlier event")), eventTable(earlier)) : "",
		leftOut(events.length, report.event_count));
}

// Compares the two halves of the time: by drops if there are any, as the ranking does.
function trend(link) {
	const counts = sum(link.drops) ? link.drops : link.errors;
	const before = sum(counts.slice(0, counts.length / 2)), after = sum(counts) - before;

	return !before ? "new" : after > 2 * before ? "rising" : before > 2 * after ? "falling" : "steady";
}

function drawWorst() {
	const columns = [["Link", ""], ["Drops", "number"], ["", "tight"], ["Errors", "number"], ["", "tight"], ["Trend", "tight"], ["Latest", "tight"]];
	const rows = report.worst.map(link => [
		html("b", "", link.where),
		figure(sum(link.drops)), bars([["step4", "drop", link.drops]]),
		figure(sum(link.errors)), bars([["step3", "error", link.errors]]),
		trend(link), link.last,
	]);

	byId("worst").append(rows.length ? table(columns, rows) : remark("No drop or error was recorded."),
		leftOut(rows.length, report.worst_count));
}

// --- The map

// The places in a port's row; see put_square() in report_map.c.
const [NUMBER, STATE, USE, WAIT, PEER, PEER_NUMBER, CAUSE] = Array(7).keys();
const { nodes, peers, states, over } = report.map;
// A small fabric has room for larger squares.
const PITCH = 12, COLUMNS_MAX = 36, ZOOM = nodes.length > 24 ? 1 : 1.75;
// Each state has a sign too, for those who cannot tell the colours apart, and for grey print.
const SIGNS = {
	critical: "m2.5 2.5l5 5m0-5l-5 5",
	warning: "m5 2v3m0 3v.01",
	acknowledged: "m2.5 5h5",
	unjudged: "m2.5 7.5l5-5",
	unknown: "m2.5 7.5l5-5",
	healed: "m2.5 5.5l2 2l3-5",
};

// A view of a number, in six steps that begin at these bounds.
function scale(place, bounds, labels, about) {
	return {
		about,
		legend: [...labels.map((label, i) => [`step${i}`, label]), ["unknown", "no reading"], ["unused", "unused"]],
		tone: port => states[port[STATE]] === "unused" ? "unused"
			: port[place] === null ? "unknown" : `step${bounds.filter(bound => port[place] >= bound).length}`,
		weight: port => port[place] ?? -1,
	};
}

const VIEWS = {
	health: {
		about: "The health of each port's link, with the worst switches first.",
		legend: states.map(state => [state, state === "unjudged" ? "not judged" : state]),
		tone: port => states[port[STATE]],
		weight: port => -port[STATE],
	},
	use: scale(USE, [1, 20, 40, 60, 80], ["idle", "from 1%", "from 20%", "from 40%", "from 60%", "from 80%"],
		`The mean use of each port's busier direction over ${over}, with the busiest switches first.`),
	wait: scale(WAIT, [1, 1e4, 1e5, 1e6, 1e7], ["none", "from 1", "from 10 k", "from 100 k", "from 1 M", "from 10 M"],
		`Ticks a second that each port waited to send, as a mean over ${over}, with the most congested switches first.`),
};

// One path for all the squares of a tone, since an element for each port would make a large page slow.
function squares(tone, corners) {
	const path = (kind, shape) => svg("path", { class: `${kind} ${tone}`, d: corners.map(corner => `M${corner}${shape}`).join("") });

	return [path("fill", "h10v10h-10z"), ...(SIGNS[tone] ? [path("sign", SIGNS[tone])] : [])];
}

function board(columns, rows, zoom, paths) {
	const width = columns * PITCH, height = rows * PITCH;

	return svg("svg", { viewBox: `-1 -1 ${width} ${height}`, width: width * zoom, height: height * zoom }, ...paths);
}

function describe(node, port) {
	const peer = port[PEER] === null ? "" : ` <-> ${[peers[port[PEER]], port[PEER_NUMBER]].filter(part => part !== null).join(":")}`;
	const reading = (number, unit) => number === null ? "not known" : figure(number) + unit;

	return [
		`${node.name}:${port[NUMBER] ?? "?"}${peer}`,
		VIEWS.health.legend[port[STATE]][1] + (port[CAUSE] ? `: ${port[CAUSE]}` : ""),
		`use ${reading(port[USE], "%")}, wait ${reading(port[WAIT], " ticks/s")}`,
	].join("\n");
}

function showTip(event, text) {
	const tip = byId("tip");

	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 360))}px`;
	tip.style.top = `${event.clientY + (event.clientY > innerHeight - 100 ? -80 : 16)}px`;
}

// Ports run down and then across, as on a switch's front, with a gap for each that is not monitored.
function layOut(node) {
	const slots = [];

	for (const port of node.ports)
		slots[port[NUMBER] > 0 && !slots[port[NUMBER] - 1] ? port[NUMBER] - 1 : slots.length] = port;

	const rows = slots.length > 8 ? 2 * Math.ceil(slots.length / (2 * COLUMNS_MAX)) : 1;

	return { slots, rows, columns: Math.ceil(slots.length / rows) };
}

function drawNode(node, view) {
	const { slots, rows, columns } = layOut(node);
	const corners = {};

	slots.forEach((port, i) => (corners[view.tone(port)] ??= []).push([Math.floor(i / rows) * PITCH, i % rows * PITCH]));

	const picture = board(columns, rows, ZOOM, Object.entries(corners).flatMap(entry => squares(...entry)));
	const name = html("div", "", node.name);

	name.title = node.description ?? "";
	picture.onpointerleave = event => showTip(event, "");
	picture.onpointermove = event => {
		const box = picture.getBoundingClientRect(), side = box.width / columns;
		const port = slots[Math.floor((event.clientX - box.left) / side) * rows + Math.floor((event.clientY - box.top) / side)];

		showTip(event, port ? describe(node, port) : "");
	};
	return html("div", "node", name, picture);
}

function drawMap() {
	const view = VIEWS[document.querySelector("[name=view]:checked").value];
	const wanted = byId("filter").value.trim().toLowerCase();
	const matches = name => name?.toLowerCase().includes(wanted);
	const shown = nodes.filter(node => matches(node.name) || matches(node.description) || node.ports.some(port => matches(peers[port[PEER]])))
		.map(node => ({ node, weight: Math.max(...node.ports.map(view.weight)) }))
		.sort((a, b) => b.weight - a.weight);
	const counts = {}, drawn = document.createDocumentFragment();

	for (const { node } of shown) {
		for (const tone of node.ports.map(view.tone))
			counts[tone] = (counts[tone] ?? 0) + 1;
		drawn.append(drawNode(node, view));
	}
	byId("about").textContent = !nodes.length ? "There is no port to draw. For an archive, log the links and traffic groups of pmlogconf."
		: shown.length ? view.about : "No switch or host has that in its name.";
	byId("legend").replaceChildren(...view.legend.map(([tone, label]) =>
		html("span", "", board(1, 1, 1.2, squares(tone, [[0, 0]])), `${label} `, html("span", "quiet", `(${figure(counts[tone] ?? 0)})`))));
	byId("nodes").replaceChildren(drawn);
}

drawSummary();
drawFindings();
drawTimeline();
drawWorst();
drawInventory();
byId("nodes").style.setProperty("--width", `${nodes.reduce((most, node) => Math.max(most, layOut(node).columns), 6) * PITCH * ZOOM}px`);
drawMap();
byId("controls").oninput = drawMap;
document.querySelector("main").hidden = false;
