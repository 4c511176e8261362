// SPDX-License-Identifier: GPL-2.0-or-later
// What happened when: bars for each period, the events, and the worst links.
import { badge, counted, figure, html, opener, remark, sum, svg, table } from "./dom.js";
import { firstOf } from "./place.js";

const DROPS = 1, ERRORS = 2;
const noCounts = axis => axis.times.slice(1).map(() => 0);

function seriesOf(axis, links, which) {
	const counts = noCounts(axis);

	for (const link of links)
		for (const count of link.counts)
			counts[count[0]] += count[which];
	return counts;
}

// A bar for each period, stacked from layers of [tone, noun, counts]. A count of 1 always shows.
function bars(axis, layers) {
	const HEIGHT = 40, LEAST = 3, WIDTH = 10;
	const totals = noCounts(axis).map((_, i) => sum(layers.map(layer => layer[2][i])));
	const most = Math.max(...totals), right = totals.length * WIDTH;
	const stack = i => {
		let top = HEIGHT;

		return layers.filter(layer => layer[2][i]).map(([tone, noun, counts]) => {
			const height = LEAST + (HEIGHT - LEAST * layers.length) * counts[i] / most;

			top -= height;
			return svg("rect", { class: `fill ${tone}`, x: i * WIDTH + 1, y: top, width: WIDTH - 2, height },
				svg("title", {}, `${counted(counts[i], noun)} from ${axis.times[i]}`));
		});
	};

	return svg("svg", { class: "bars", viewBox: `0 0 ${right} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
		axis.gaps.map(([from, to]) => svg("rect", { class: "gap", x: from * right, width: Math.max(1, (to - from) * right), height: HEIGHT },
			svg("title", {}, "not watched"))),
		svg("path", { class: "axis", d: `M0 ${HEIGHT - 0.5}H${right}` }), totals.map((_, i) => stack(i)));
}

function strip(axis, label, ...layers) {
	return html("div", "strip", html("div", "", `${label} `, html("b", "", figure(sum(layers.flatMap(layer => layer[2]))))), bars(axis, layers));
}

export function eventList(events) {
	const word = event => event.kind === "began" || event.kind === "changed" ? event.severity : event.kind;

	return html("ul", "events", events.map(event => html("li", "", html("time", "quiet", event.when), " ", badge(word(event)), " ",
		html("span", "", opener(event.subject.split("::")[0], event.where), " ",
			event.cause && html("span", "cause", event.cause), ` ${event.what}`))));
}

export function drawTimeline(model, found, printing) {
	const { axis } = model;
	const events = found ? model.events.filter(found.has) : model.events, links = found ? model.ranked.filter(found.has) : model.ranked;
	const raised = { critical: noCounts(axis), warning: noCounts(axis) };
	const brief = time => axis.seconds < 86400 ? time.slice(11) : time.slice(5, 16);
	const [shown, rest] = firstOf("events", events, model.limit || (printing ? 200 : 8), "event");

	for (const event of events)
		if (event.kind === "began" && raised[event.severity])
			raised[event.severity][event.period]++;
	return [
		html("h2", "", "Timeline"),
		strip(axis, "Faults raised", ["critical", "critical fault", raised.critical], ["warning", "warning", raised.warning]),
		strip(axis, "Link drops", ["step4", "drop", seriesOf(axis, links, DROPS)]),
		strip(axis, "Errors", ["step3", "error", seriesOf(axis, links, ERRORS)]),
		html("div", "strip", html("div", ""), html("div", "ticks quiet",
			[0, 1, 2, 3, 4].map(quarter => html("span", "", brief(axis.times[quarter * (axis.times.length - 1) / 4]))))),
		remark(axis.gaps.length > 0 && [html("span", "gap-key"), " Shaded time was not watched. "],
			axis.cut && `Nothing is known before ${axis.times[0]}, so the axis begins there. `,
			!model.live && "An archive gets counts in batches, so a finding that is open at its end may have more. ",
			model.left_out && `In the history, ${model.left_out}. `,
			model.older > 0 && `The page has no room for the oldest ${counted(model.older, "event")}; ask about a shorter time.`),
		shown.length ? eventList(shown) : remark("No event was recorded."), rest,
	];
}

// Compares the two halves of the axis: by drops if there are any, as the ranking does.
function trend(axis, drops, errors) {
	const counts = sum(drops) ? drops : errors;
	const before = sum(counts.slice(0, counts.length / 2)), after = sum(counts) - before;

	if (!sum(counts) || sum(axis.gaps.map(([from, to]) => to - from)) > 0.05)
		return "-";
	return !before ? "new" : after > 2 * before ? "rising" : before > 2 * after ? "falling" : "steady";
}

function worstRow(axis, link) {
	const drops = seriesOf(axis, [link], DROPS), errors = seriesOf(axis, [link], ERRORS), { finding } = link;

	return [
		[html("b", "", opener(link.subject, link.where)),
			finding && html("div", "", badge(finding.state), " ", html("span", "cause", finding.cause)),
			finding && finding.acks.map(text => html("div", "ack", text))],
		figure(sum(drops)), figure(sum(errors)),
		bars(axis, [sum(drops) ? ["step4", "drop", drops] : ["step3", "error", errors]]),
		trend(axis, drops, errors), link.last || "-",
	];
}

export function drawWorst(model, found) {
	const [shown, rest] = firstOf("worst", found ? model.ranked.filter(found.has) : model.ranked, model.limit || (innerWidth > 600 ? 20 : 8), "link");
	const columns = [["Link", "whole"], ["Drops", "number"], ["Errors", "number"], ["", "tight"], ["Trend", "tight"], ["Last count", "tight"]];

	return [html("h2", "", "Worst links"),
		shown.length ? table(columns, shown.map(link => worstRow(model.axis, link))) : remark("No drop or error was recorded."), rest];
}
