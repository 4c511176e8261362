// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the page's own file again, from a web server or from the disk.
import { html } from "./dom.js";

const PROBE = "#probe", LOAD_WITHIN = 30000, ANSWER_WITHIN = 2000;

// A page on the disk may not read a file. But it may open one in a frame, which then hands itself over.
export function answerProbe() {
	const isProbe = location.protocol === "file:" && location.hash === PROBE && parent !== window;

	if (isProbe)
		parent.postMessage(document.documentElement.outerHTML, "*");
	return isProbe;
}

function readByFrame(address) {
	const element = html("iframe", { hidden: "hidden", src: address + PROBE });
	let listen, timer;

	return new Promise((resolve, reject) => {
		const giveUpIn = time => {
			clearTimeout(timer);
			timer = setTimeout(() => reject(new Error("it is missing, or is no report")), time);
		};

		listen = event => event.source === element.contentWindow && resolve(event.data);
		addEventListener("message", listen);
		element.onload = () => giveUpIn(ANSWER_WITHIN);
		giveUpIn(LOAD_WITHIN);
		document.body.append(element);
	}).finally(() => {
		clearTimeout(timer);
		removeEventListener("message", listen);
		element.remove();
	});
}

async function readByRequest(address) {
	const control = new AbortController(), timer = setTimeout(() => control.abort(), LOAD_WITHIN);

	try {
		const response = await fetch(address, { cache: "no-store", signal: control.signal })
			.catch(() => Promise.reject(new Error("its server does not answer")));

		if (!response.ok)
			throw new Error(`its server answers with status ${response.status}`);
		return await response.text();
	} finally {
		clearTimeout(timer);
	}
}

// The stamp comes last in the file, so a page that has one is whole.
export function stampOf(page) {
	const element = page.getElementById("stamp");

	if (!element)
		throw new Error("it is cut short, or is no report");
	return JSON.parse(element.textContent);
}

export async function loadPage() {
	const address = new URL(location.href);

	// No cache on the way has seen this address. One that has a query may be signed, and is left alone.
	address.hash = "";
	address.search = address.search || `${Date.now()}${Math.random()}`;

	const text = await (address.protocol === "file:" ? readByFrame : readByRequest)(address.href);

	return new DOMParser().parseFromString(text, "text/html");
}
