// SPDX-License-Identifier: GPL-2.0-or-later
// The parts that the command wrote as HTML. The script only narrows them, and makes their links work.
import { badge, counted, html, opener, remark, ticketAddress } from "./dom.js";
import { firstOf } from "./place.js";

export function copyOf(written) {
	const copy = document.importNode(written, true);

	for (const link of copy.querySelectorAll("a[data-open]"))
		link.setAttribute("href", ticketAddress(link.dataset.open));
	return [...copy.childNodes];
}

// As print_finding() in report_findings.c.
export const findingItem = finding => html("li", `finding ${finding.state}`,
	html("p", "head", badge(finding.state), " ", html("b", "", opener(finding.subject, finding.where)), " ",
		html("span", "cause", finding.cause), " ", html("span", "when", finding.when)),
	finding.what && html("p", "", finding.what),
	finding.open && finding.advice && remark(html("b", "", "To do:"), ` ${finding.advice}`),
	finding.acks.map(text => html("p", "ack", text)));

export function drawFindings(model, written, found) {
	if (!found)
		return copyOf(written);

	const open = found.findings.filter(finding => finding.open);
	const elsewhere = model.findings.filter(finding => finding.open).length - open.length;
	const items = new Map([...html("div", "", copyOf(written)).querySelectorAll("[data-finding]")].map(item => [Number(item.dataset.finding), item]));
	const [shown, rest] = firstOf("findings", open, model.limit || 50, "finding");

	return [
		html("h2", "", "Open findings"),
		html("ul", "findings", shown.map(finding => items.get(finding.id) || findingItem(finding))), rest,
		remark(!open.length && "None here. ", elsewhere > 0 && `The search hides ${counted(elsewhere, "other finding")}.`),
	];
}
