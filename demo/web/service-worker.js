// Opens the page offline, from what store.js has kept.

const ROOT = registration.scope,
  PATIENCE = 2000; // Milliseconds, after which a slow network counts as none.

oninstall = () => skipWaiting();
onactivate = (event) => event.waitUntil(clients.claim());

onfetch = (event) => {
  const { request } = event,
    url = new URL(request.url),
    path = (url.origin + url.pathname).slice(ROOT.length);
  // store.js downloads with "no-cache", and must reach the server.
  if (
    !request.url.startsWith(ROOT) ||
    (request.cache === "no-cache" && !request.destination && path !== "labels.json")
  )
    return;
  event.respondWith(respond(request, path === "index.html" ? "" : path, url.searchParams.has("stored")));
};

/** A folder's files never change. For the rest the server comes first, so a new export is seen at once. */
async function respond(request, path, wantsStored) {
  const cache = await caches.open(`hubmt ${ROOT}`),
    stored = await cache.match(ROOT + path);
  if (!stored) return fetch(request);
  if (path.includes("/") || wantsStored) return stored;
  const fresh = fetch(request, { cache: "no-cache" }).then((response) => {
    if (response.ok && path) cache.put(ROOT + path, response.clone());
    return response.ok || response.type === "opaqueredirect" ? response : stored;
  });
  return Promise.race([
    fresh.catch(() => stored),
    new Promise((resolve) => setTimeout(resolve, PATIENCE, stored)),
  ]);
}
