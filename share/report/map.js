// SPDX-License-Identifier: GPL-2.0-or-later
// A square for each port of each switch, coloured by health, use or wait.
import { figure, html, opener, percent, remark, stateWords, svg, table } from "./dom.js";
import { firstOf, place } from "./place.js";

export const PITCH = 12;
// Each state has a sign too, for those who cannot tell the colours apart, and for grey print.
const SIGNS = {
	critical: "m2.5 2.5l5 5m0-5l-5 5",
	warning: "m5 2v3m0 3v.01",
	acknowledged: "m2.5 5h5",
	unjudged: "m2.5 7.5l5-5",
	unknown: "m2.5 7.5l5-5",
	healed: "m2.5 5.5l2 2l3-5",
};
// The boards that are on the page, by their nodes' labels.
export const boards = new Map();

// A view of a share, in six steps that begin at these thousandths.
function scale(key, bounds, about) {
	const label = bound => `${bound / 10}%`;

	return {
		key, about,
		legend: [["step0", `under ${label(bounds[0])}`], ...bounds.map((bound, i) => [`step${i + 1}`, `from ${label(bound)}`]),
			["unknown", "no reading"], ["unused", "unused"]],
		tone: port => port.state === "unused" ? "unused"
			: port[key] === null ? "unknown" : `step${bounds.filter(bound => port[key] >= bound).length}`,
		weight: port => port[key] === null ? -1 : port[key],
	};
}

function viewOf(model) {
	if (place.view === "use")
		return scale("use", [10, 250, 500, 750, 900], `The mean use of each port's busier direction over ${model.over}, busiest first.`);
	if (place.view === "wait")
		return scale("wait", [1, 10, 50, 100, 250], `The share of ${model.over} that each port waited to send, longest first.`);
	return {
		key: "health", about: "The health of each port's link, with the worst switches first.",
		legend: model.states.map(state => [state, stateWords(state)]),
		tone: port => port.state, weight: port => -port.rank,
	};
}

// One path for all the squares of a tone, since an element for each port would make a large page slow.
const pathOf = (className, shape, corners) => svg("path", { class: className, d: corners.map(corner => `M${corner}${shape}`).join("") });
const squares = (tone, corners) => [pathOf(`fill ${tone}`, "h10v10h-10z", corners), SIGNS[tone] && pathOf(`sign ${tone}`, SIGNS[tone], corners)];
const frame = (columns, rows, zoom) =>
	({ viewBox: `-2 -2 ${columns * PITCH + 2} ${rows * PITCH + 2}`, width: (columns * PITCH + 2) * zoom, height: (rows * PITCH + 2) * zoom });

// Ports run down and then across, as on a switch's front, with a gap for each that is not monitored.
function layOut(ports, columnsMax) {
	const slots = [];

	for (const port of ports)
		slots[port.number > 0 ? port.number - 1 : slots.length] = port;

	const rows = slots.length > 8 ? 2 * Math.ceil(slots.length / (2 * columnsMax)) : 1;

	return { slots, rows, columns: Math.ceil(slots.length / rows), cornerOf: i => [Math.floor(i / rows) * PITCH, i % rows * PITCH] };
}

function drawBoard({ node, ports, weight }, view, found, size) {
	const board = { ...layOut(ports, size.columns), columns: size.widest }, corners = new Map(), marked = [];

	boards.set(node.label, board);
	board.slots.forEach((port, i) => {
		const tone = view.tone(port);

		if (!corners.has(tone))
			corners.set(tone, []);
		corners.get(tone).push(board.cornerOf(i));
		if (found && found.ports.has(port))
			marked.push(board.cornerOf(i));
	});
	return html("div", "node",
		html("div", "", opener(node.label, node.shown), view.key !== "health" && weight > 0 && html("span", "quiet", ` up to ${percent(weight)}`)),
		svg("svg", {
			...frame(board.columns, board.rows, size.zoom), "data-board": node.label, tabindex: 0, role: "application",
			"aria-label": `Ports of ${node.shown}. The arrow keys choose one, and Enter opens its ticket.`,
		}, [...corners].map(entry => squares(...entry)),
		marked.length > 0 && marked.length < ports.length && pathOf("mark", "m-1-1h12v12h-12z", marked),
		svg("path", { class: "cursor" })));
}

// Use is of both directions, so the two ends of a link would say the same.
function drawRanking(model, ports, view) {
	const isFirstEnd = port => view.key !== "use" || !port.peer || !port.peer.drawn || port.peer.use === null || port.name < port.peer.name;
	const ranked = ports.filter(port => port[view.key] > 0 && isFirstEnd(port)).sort((a, b) => b[view.key] - a[view.key]);
	const [shown, rest] = firstOf(view.key, ranked, model.limit || 10, view.key === "use" ? "link" : "port");

	return shown.length > 0 && [table([["Port", "whole"], ["Use", "number"], ["Wait", "number"]], shown.map(port =>
		[[opener(port.name, port.shown), port.peer && html("span", "quiet", ` to ${port.peer.shown}`)], percent(port.use), percent(port.wait)])), rest];
}

// A finger needs larger squares than a mouse, and a small fabric has room for them.
function sizeOf(count, printing) {
	if (printing)
		return { zoom: count > 24 ? 0.8 : 1.5, columns: 36 };

	const zoom = matchMedia("(pointer: coarse), (max-width: 600px)").matches ? 2 : count > 24 ? 1.1 : 1.75;

	return { zoom, columns: Math.max(4, Math.min(36, Math.floor((innerWidth - 64) / PITCH / zoom))) };
}

export function drawMap(model, found, printing) {
	const view = viewOf(model), counts = {}, byName = new Intl.Collator("en", { numeric: true }).compare;
	const isWanted = port => !found || found.ports.has(port);
	const all = model.nodes.map(node => ({ node, ports: node.ports.filter(port => port.drawn) })).filter(each => each.ports.some(isWanted));
	const wanted = all.flatMap(each => each.ports.filter(isWanted));

	for (const each of all)
		each.weight = Math.max(...each.ports.filter(isWanted).map(view.weight));
	for (const tone of wanted.map(view.tone))
		counts[tone] = (counts[tone] || 0) + 1;
	all.sort((a, b) => b.weight - a.weight || byName(a.node.shown, b.node.shown));
	boards.clear();

	const size = sizeOf(all.length, printing);
	const [shown, rest] = firstOf("map", all, printing || innerWidth > 600 ? 48 : 12, "switch", "switches");

	// Boards of one width line up.
	size.widest = shown.reduce((most, each) => Math.max(most, layOut(each.ports, size.columns).columns), 1);

	return [
		html("div", "heading", html("h2", "", "Ports"), html("div", { class: "views", role: "group", "aria-label": "View" },
			["Health", "Use", "Wait"].map(name =>
				html("button", { type: "button", "data-view": name.toLowerCase(), "aria-pressed": view.key === name.toLowerCase() }, name)))),
		remark(all.length ? view.about : found ? "No port matches." : "There is no port to draw. For an archive, log the links and traffic groups of pmlogconf.",
			found && all.length > 0 && " A frame marks what was searched for."),
		html("p", "legend", html("span", "quiet", "Ports on the map:"), view.legend.map(([tone, label]) =>
			html("span", "", svg("svg", frame(1, 1, 1.1), squares(tone, [[0, 0]])), `${label} `, html("b", "", figure(counts[tone] || 0))))),
		view.key !== "health" && drawRanking(model, wanted, view),
		html("div", "nodes", shown.map(each => drawBoard(each, view, found, size))), rest,
	];
}
