import type { Setup } from "../setup.ts";
import { GitHubFailure } from "./failure.ts";

const TIMEOUT_MS = 20_000;
const MOST_REDIRECTS = 5;
const LARGEST_REPLY_BYTES = 32 * 2 ** 20;
const SHORTEST_REAL_TOKEN = 16;

/** The body as text. Rejects beyond `limitBytes`. */
export async function readBody(response: Response, limitBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limitBytes) throw new Error(`the answer is over ${limitBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Runs `work` with a signal that aborts at the time limit or with `outer`. */
export async function withDeadline<T>(
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  const control = new AbortController();
  const stop = (): void => control.abort(outer.reason);
  const timer = setTimeout(() => control.abort(new Error("no answer within 20 s")), TIMEOUT_MS);
  outer.addEventListener("abort", stop);
  try {
    return await work(control.signal);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", stop);
  }
}

export function withoutToken(text: string, token: string): string {
  // A stand-in such as "t" would match inside ordinary words.
  return token.length < SHORTEST_REAL_TOKEN ? text : text.replaceAll(token, "[token]");
}

/**
 * The only code that holds the token. Paging links, URLs in replies and redirects all pass through
 * here, so none can take it to another origin, and no reply can bring it into a log or the state.
 */
export function createTransport(setup: Setup, onReply: (headers: Headers) => void): typeof fetch {
  const { origin } = new URL(setup.settings.api_url);
  const token = setup.token();
  return (input, init) =>
    withDeadline(setup.signal, async (signal) => {
      const headers = new Headers(init?.headers);
      headers.set("authorization", `Bearer ${token}`);
      let url = new URL(String(input));
      for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
        if (url.origin !== origin || url.username || url.password) {
          const place = withoutToken(url.origin, token);
          throw new GitHubFailure("gone", `GitHub pointed to ${place}, which is not api_url`);
        }
        const response = await setup.fetch(url, { ...init, headers, signal, redirect: "manual" });
        const text = withoutToken(await readBody(response, LARGEST_REPLY_BYTES), token);
        onReply(response.headers);
        const { status } = response;
        const location = response.headers.get("location");
        if (!location || ![301, 302, 307, 308].includes(status)) {
          const reply = new Response(text || null, { status, headers: response.headers });
          // Octokit's paging reads it.
          return Object.defineProperty(reply, "url", { value: url.href });
        }
        url = new URL(location, url);
      }
      throw new GitHubFailure("gone", `GitHub redirected more than ${MOST_REDIRECTS} times`);
    });
}
