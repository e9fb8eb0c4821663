import { STORE_PACKAGE, STORE_VARIABLE } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import { choosesSharedStore } from "../home-store.ts";
import { StagedProject } from "../install/project.ts";
import { inTransaction } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { copyStore } from "../store/copy.ts";
import { print, RESTART, tell } from "../terminal.ts";

async function install(invocation: Invocation): Promise<number> {
  const { home } = invocation;
  await inTransaction(home, async (transaction) => {
    const staged = await StagedProject.open(home, transaction);
    await staged.supplyScope([await staged.requireStoreDriver()]);
    await staged.install();
    await staged.publish();
    await transaction.commit();
  });
  print(`Installed ${STORE_PACKAGE} in ${home}`);
  if (!choosesSharedStore(home)) tell(`To use it, set ${STORE_VARIABLE} in the home's .env.`);
  tell(`To bring this home's data along: ${invocation.suggest("store copy in")}`);
  tell(`Then restart Hermes: ${invocation.withHome(RESTART)}`);
  return 0;
}

export function run(invocation: Invocation): Promise<number> {
  const words = invocation.operands.join(" ");
  if (words === "install") return install(invocation);
  if (words === "copy in") return copyStore(invocation, "in");
  if (words === "copy out") return copyStore(invocation, "out");
  // The words are not repeated, since they may be a URL with its password.
  throw new PluginError(
    "usage",
    `use "store copy in" (files to database), "store copy out" (database to files) or "store install"; the database is the one in ${STORE_VARIABLE}`,
  );
}
