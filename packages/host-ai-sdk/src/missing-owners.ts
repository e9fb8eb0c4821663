import type { EmbedOptions } from "@hermes/plugin-sdk/host";

const WARNING =
  "several users can run commands and there is no owners option, so each of them sees everyone's figures and can clear them; pass owners, even an empty list";

type Log = NonNullable<EmbedOptions["log"]>;

const toStderr: Log = (_level, source, message) => process.stderr.write(`${source}: ${message}\n`);

/** Warns once when a program without `owners` turns out to run commands for more than one user. */
export class MissingOwners {
  readonly #log: Log;
  #firstUser: string | undefined;
  #hasSeveralUsers = false;
  #hasWarned = false;

  constructor(log: Log = toStderr) {
    this.#log = log;
  }

  noteUser(userId: string | undefined): void {
    this.#firstUser ??= userId;
    if (userId && userId !== this.#firstUser) this.#hasSeveralUsers = true;
  }

  noteCommand(): void {
    if (!this.#hasSeveralUsers || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#log("warn", "host-ai-sdk", WARNING);
  }
}
