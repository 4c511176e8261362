// SPDX-License-Identifier: GPL-2.0-or-later
// What a search has found: a line for each port, with its switch, its standing and what to do.
import { badge, counted, figure, html, opener, remark } from "./dom.js";
import { NAMES_MAX } from "./hostlist.js";
import { firstOf } from "./place.js";

// The port's own word on its link: that of its worst open finding, or why it is not judged.
export function standingWords(model, port) {
	const finding = port.findings.map(id => model.findings[id]).find(each => each.open);

	if (!finding)
		return port.why;

	const isOwn = [port, port.peer].some(end => end && end.name === finding.subject);

	return [`${finding.cause}${isOwn ? "" : ` at ${finding.where}`}: ${finding.what}`, finding.advice, ...finding.acks].filter(Boolean).join("; ");
}

export const speakingPorts = thing => thing.ports.filter(port => port.speaks || thing.ports.length === 1);

function portLine(model, port) {
	const { peer } = port;

	return html("li", "", badge(port.state), " ", opener(port.name, port.shown),
		peer && [" <-> ", opener(peer.name, peer.shown)], " ", html("span", "quiet", standingWords(model, port)));
}

// Of a switch, only the ports that are not sound get a line.
function thingLines(model, thing, most) {
	if (thing.kind === "port")
		return html("li", "", html("ul", "", portLine(model, thing.ports[0])));

	const ports = speakingPorts(thing);
	const told = thing.kind !== "switch" ? ports : ports.filter(port => port.state !== "sound" && port.state !== "unused");
	const [shown, rest] = firstOf(`ports of ${thing.name}`, [...told].sort((a, b) => a.rank - b.rank), most, "port");
	const sound = ports.filter(port => port.state === "sound").length;

	return html("li", "", html("b", "", opener(thing.name, thing.shown)),
		html("span", "quiet", ` ${thing.kind}, ${counted(ports.length, "port")}, ${sound} sound`),
		html("ul", "", shown.map(port => portLine(model, port))), rest);
}

export function drawResults(model, found, query) {
	if (!found)
		return [];

	const { exact, partial, unknown = [] } = found;
	// Of a long list, the few that are shown must be those in trouble.
	const worstFirst = exact.map(thing => [Math.min(...speakingPorts(thing).map(port => port.rank), model.states.length), thing])
		.sort((a, b) => a[0] - b[0]).map(([, thing]) => thing);
	const [best, rest] = firstOf("results", exact.length ? worstFirst : partial, 5, "match", "matches");
	const [others, moreOthers] = firstOf("others", exact.length ? partial : [], 8, "name");

	return [
		html("h2", "", `Narrowed to “${query.trim()}” `, html("button", { type: "button", "data-clear": "search" }, "Show all")),
		best.length ? html("ul", "matches", best.map(thing => thingLines(model, thing, best.length > 1 ? 1 : 8)))
			: remark(found.isMalformed ? `A list needs brackets with numbers and rising ranges, as in gpu[001-016,020], and at most ${figure(NAMES_MAX)} names.`
				: "No host, switch or port has that name. Any findings and events with those words are below."),
		rest,
		best.length > 0 && unknown.length > 0 && html("p", "doubt", html("b", "", "Not found:"),
			` ${unknown.slice(0, 5).join(", ")}${unknown.length > 5 ? ` and ${figure(unknown.length - 5)} more` : ""}.`),
		others.length > 0 && html("p", "others quiet", "Also in the names of: ", others.map(thing => [opener(thing.name, thing.shown), " "])),
		moreOthers,
	];
}
