// SPDX-License-Identifier: GPL-2.0-or-later
// Shows whether the page is current: in its colours, its bar, its title and its icon.
import { byId, html, show } from "./dom.js";
import { copyOf } from "./findings.js";

function showIcon(colour) {
	const picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="${colour}"/></svg>`;
	const address = `data:image/svg+xml,${encodeURIComponent(picture)}`;
	const icon = byId("icon") || document.head.appendChild(html("link", { id: "icon", rel: "icon" }));

	if (icon.getAttribute("href") !== address)
		icon.setAttribute("href", address);
}

// `written` has the title and the warning as the command wrote them.
export function showStatus({ state, age, why }, written, source) {
	document.documentElement.className = state;
	document.title = state === "stale" ? `STALE · InfiniBand${source && ` · ${source}`}`
		: state === "unconfirmed" ? `Checking · InfiniBand · ${source}` : written.title;
	byId("age").textContent = age;
	show(byId("warning"), state !== "stale" ? [] : why ? [html("b", "", "Stale."), ` ${why}`] : copyOf(written.warning));
	showIcon(getComputedStyle(byId("summary").querySelector("h1")).getPropertyValue("--tone").trim());
}
