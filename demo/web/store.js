// The page's files on this device. A folder is named for its content, so what is stored never goes stale.
// index.html names the folders, and is stored last: a new export takes over only once it is whole.

export class BrokenDownload extends Error {}

export class Store {
  /** A browser that keeps nothing, as some do in a private window, gets a page that works only online. */
  static async open(root) {
    const cache = await globalThis.caches?.open(`hubmt ${root}`).catch(() => undefined);
    return Object.assign(new Store(), { root, cache, isWhole: Boolean(cache) });
  }

  url(path) {
    return new URL(path, this.root).href;
  }

  async read(path) {
    try {
      return await (await this.cache?.match(this.url(path)))?.arrayBuffer();
    } catch {
      return undefined;
    }
  }

  /** Tell whether there was room. */
  async write(path, content, type = "application/octet-stream") {
    const response = new Response(content, { headers: { "Content-Type": type } });
    return this.cache?.put(this.url(path), response).then(
      () => true,
      () => false,
    );
  }

  /** Give each file's bytes by its name. `report` hears what share of the missing ones has arrived. */
  async gather(files, report) {
    const found = await Promise.all(files.map((file) => this.read(file.path)));
    const missing = files.filter((file, index) => found[index]?.byteLength !== file.size);
    const total = missing.reduce((sum, file) => sum + file.size, 0);
    let arrived = 0;
    const fetching = missing.map(async (file) => {
      const content = await download(this.url(file.path), file, (bytes) =>
        report((arrived += bytes) / total),
      );
      found[files.indexOf(file)] = content.buffer;
      if (!(await this.write(file.path, content, file.type))) this.isWhole = false;
    });
    // The others go on after a failure, so that the next try has less to fetch.
    const failure = (await Promise.allSettled(fetching)).find((outcome) => outcome.reason);
    if (failure) throw failure.reason;
    return Object.fromEntries(
      files.map((file, index) => [file.path.split("/").pop(), new Uint8Array(found[index])]),
    );
  }

  /** The stored page, if there is one. */
  async page() {
    return new TextDecoder().decode(await this.read("./"));
  }

  /** Make the page with these `folders` the stored one, and drop any other. Tell whether it opens offline. */
  async adopt(folders, loose) {
    const isOurs = (page) => folders.every((folder) => page.includes(folder));
    if (!this.isWhole) return false;
    if (isOurs(await this.page())) return true;
    try {
      const paths = [...loose, "./"],
        responses = await Promise.all(paths.map((path) => fetch(this.url(path), { cache: "no-cache" })));
      if (!responses.every((response) => response.ok) || !isOurs(await responses.at(-1).clone().text()))
        return false;
      for (const [index, response] of responses.entries()) {
        if (!(await this.write(paths[index], await response.blob(), response.headers.get("Content-Type"))))
          return false;
      }
      const kept = (url) =>
        paths.some((path) => url === this.url(path)) ||
        folders.some((folder) => url.startsWith(this.url(folder)));
      for (const request of await this.cache.keys()) if (!kept(request.url)) await this.cache.delete(request);
      return true;
    } catch {
      return false;
    }
  }
}

const PATIENCE = 30_000; // Milliseconds without a byte, after which a download counts as broken.

async function download(url, { size, sha256 }, report) {
  const content = new Uint8Array(size),
    stop = new AbortController();
  let filled = 0,
    timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stop.abort(), PATIENCE);
  };
  try {
    wait();
    // The browser's own cache could hold a bad copy.
    const response = await fetch(url, { cache: "no-cache", signal: stop.signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    for (
      let reader = response.body.getReader(), part;
      (part = (await reader.read()).value);
      filled += part.length
    ) {
      content.set(part, filled);
      report(part.length);
      wait();
    }
  } catch (error) {
    throw new BrokenDownload(`${url}: ${error.message}`);
  } finally {
    clearTimeout(timer);
  }
  // A browser computes hashes only for a page that came by HTTPS or from its own machine.
  const digest = await crypto.subtle?.digest("SHA-256", content);
  const found =
    digest && [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  if (filled !== size || (found && found !== sha256))
    throw new BrokenDownload(`${url} is not the file that was exported`);
  return content;
}
