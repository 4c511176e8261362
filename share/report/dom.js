// SPDX-License-Identifier: GPL-2.0-or-later
// Builds and updates elements. Text enters the page only as text nodes, never as markup.

export const byId = id => document.getElementById(id);
export const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const FIGURES = new Intl.NumberFormat("en");
export const figure = number => FIGURES.format(number);
export const counted = (number, noun, nouns = `${noun}s`) => `${figure(number)} ${number === 1 ? noun : nouns}`;
export const percent = thousandths => thousandths === null ? "-"
	: `${(thousandths / 10).toFixed(thousandths > 0 && thousandths < 100 ? 1 : 0)}%`;

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		if (value !== "")
			element.setAttribute(name, value);
	for (const child of children.flat(3))
		if (child)
			element.append(child);
	return element;
}

// The second argument is a class, or all attributes. A child may be a list, or false for none.
export const html = (tag, attributes, ...children) =>
	fill(document.createElement(tag), typeof attributes === "string" ? { class: attributes } : attributes, children);
export const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const remark = (...text) => html("p", "quiet", ...text);
export const stateWords = state => state === "unjudged" ? "not judged" : state;
export const badge = state => html("span", `badge ${state}`, stateWords(state));
export const ticketAddress = name => `#open=${encodeURIComponent(name)}`;
export const opener = (name, text = name) => html("a", { "data-open": name, href: ticketAddress(name) }, text);

// A column is its heading and its class. On a narrow screen, each cell shows its own heading.
export function table(columns, rows) {
	const cell = (content, i) => html("td", { class: columns[i][1], "data-heading": columns[i][0] }, content);

	return html("table", "rows",
		html("thead", "", html("tr", "", columns.map(([heading, className]) => html("th", className, heading)))),
		html("tbody", "", rows.map(row => html("tr", "", row.map(cell)))));
}

// Makes `old` like `fresh` with the least change, so that focus, selection and scrolling survive.
function patch(old, fresh) {
	if (old.isEqualNode(fresh))
		return;
	if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
		old.replaceWith(fresh);
		return;
	}
	for (const name of old.getAttributeNames())
		if (!fresh.hasAttribute(name))
			old.removeAttribute(name);
	for (const { name, value } of fresh.attributes)
		if (old.getAttribute(name) !== value)
			old.setAttribute(name, value);
	patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
	const have = [...old.childNodes], want = [...fresh.childNodes];

	want.forEach((node, i) => have[i] ? patch(have[i], node) : old.append(node));
	have.slice(want.length).forEach(node => node.remove());
}

// Gives the element these children. With none, a section is hidden.
export function show(element, children) {
	const fresh = html("div", "", children);

	element.hidden = !fresh.firstChild;
	patchChildren(element, fresh);
}
