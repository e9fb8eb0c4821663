import { PluginError } from "@hermes/plugin-sdk";
import { failedWith } from "../github/failure.ts";
import { restAccount } from "../github/rest-threads.ts";
import type { Session } from "./session.ts";

/** Checks that the token is the bot's, and on the first run starts the watch from now. */
export async function verifyBot(session: Session): Promise<void> {
  const { github, setup } = session;
  const { bot, profile, api_url } = setup.settings;
  const user = await github.request("GET /user", restAccount).catch((error: Error) => {
    throw failedWith(error, "credentials") ? new PluginError("refused", error.message) : error;
  });
  const known = session.watch.identity?.bot_id ?? user.id;
  if (user.login.toLowerCase() !== bot || known !== user.id) {
    const owner = known === user.id ? `@${user.login}` : `another account named @${user.login}`;
    throw new PluginError(
      "refused",
      `the token belongs to ${owner}, not to the bot @${bot}; use the bot's own token`,
    );
  }
  const now = Math.floor(github.now());
  await session.changeWatch(({ start, cursor }) => ({
    identity: { bot, profile, api_url, bot_id: user.id },
    start: start ?? now,
    cursor: cursor ?? now,
  }));
}

/** Looks up each new login once. From then on only the number counts. */
export async function pinAuthors(session: Session): Promise<void> {
  const { github, setup } = session;
  const wanted = new Set(setup.settings.allowed_authors);
  session.watch = await session.store.watch();
  const { authors, start = 0, cursor = 0, last_poll } = session.watch;
  if (authors.some(({ login }) => !wanted.has(login))) {
    await session.changeWatch((old) => ({
      authors: old.authors.filter(({ login }) => wanted.has(login)),
    }));
  }
  const pinned = new Set(authors.map(({ login }) => login));
  for (const login of wanted) {
    if (pinned.has(login)) continue;
    const user = await github.request(`GET /users/${login}`, restAccount).catch((error: Error) => {
      if (!failedWith(error, "gone") || !error.message.includes("HTTP 404")) throw error;
      const advice = `correct it, or run "${setup.command} repin ${login}" once it exists`;
      session.fail("allowed_authors", `GitHub has no user @${login}; ${advice}`);
      return undefined;
    });
    // Approving somebody does not reach back to what they wrote before.
    const pin = { login, id: user?.id ?? null, since: last_poll === undefined ? start : cursor };
    await session.changeWatch((old) => ({ authors: [...old.authors, pin] }));
  }
}
