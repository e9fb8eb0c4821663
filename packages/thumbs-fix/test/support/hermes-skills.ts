import { writeFileSync } from "node:fs";
import { PluginError, type Skills } from "@hermes/plugin-sdk";
import { folderSkills } from "@hermes/plugin-sdk/host";

/** Skills with Hermes' habits: a patch drops a BOM and CRLF, and writes can be staged. */
export class HermesSkills {
  home = "";
  staging = false;
  /** Alters what is written, as a loose match would. */
  distort = (content: string) => content;
  /** Runs just after a write. */
  afterWrite = () => {};
  /** Runs just before a linked file is written. */
  beforeFileWrite = () => {};
  readonly pending = new Map<string, () => Promise<unknown>>();
  #count = 0;
  readonly #shipped: Record<string, string>;

  constructor(shipped: Record<string, string> = {}) {
    this.#shipped = shipped;
  }

  async approve(id = [...this.pending.keys()][0] ?? "") {
    await this.pending.get(id)?.();
    this.pending.delete(id);
  }

  readonly service = (): Skills => {
    const folder = folderSkills(this.home, this.#shipped);
    const gate = async (write: () => Promise<unknown>) => {
      if (!this.staging) return write().then(() => ({ status: "written" as const }));
      const pending_id = `p${++this.#count}`;
      this.pending.set(pending_id, write);
      return { status: "staged" as const, pending_id };
    };
    const rewrite = (name: string, change: (content: string) => string) =>
      gate(async () => {
        const skill = await folder.view(name);
        if (!skill) throw new PluginError("refused", "no such skill");
        writeFileSync(skill.path, this.distort(change(skill.content)));
        this.afterWrite();
      });
    return {
      view: folder.view,
      viewFile: folder.viewFile,
      replaceFile: (name, file, content) =>
        gate(async () => {
          this.beforeFileWrite();
          await folder.replaceFile(name, file, this.distort(content));
        }),
      create: (name, content) => gate(() => folder.create(name, content)),
      replace: (name, content) => rewrite(name, () => content),
      patch: (name, { old_string, new_string }) =>
        rewrite(name, (content) =>
          content
            .replace(/^\ufeff/, "")
            .replaceAll("\r\n", "\n")
            .replace(old_string, () => new_string.replaceAll("\\t", "\t")),
        ),
      isPending: async (id) => this.pending.has(id),
    };
  };
}
