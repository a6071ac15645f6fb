// Loads the page again every few seconds, unless that would disturb its reader or find no server.

const REFRESH_MS = byId("empty") ? 2000 : 10000;

async function refresh() {
  const answers = await fetch("healthz").then((reply) => reply.ok, () => false);
  byId("unreachable").hidden = answers;
  const isInUse = document.querySelector("details[open]") || String(getSelection());
  if (answers && !isInUse && !document.hidden) location.reload();
  else setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
