import { userPath } from "../home.ts";
import type { Invocation } from "../invocation.ts";
import { entryOf, SDK } from "../packages/manifest.ts";
import { withScopedNeeds } from "../packages/own-packages.ts";
import { packFolder } from "../packages/tarball.ts";
import { print, shellWord, tell } from "../terminal.ts";

export async function run(invocation: Invocation): Promise<number> {
  const packages = withScopedNeeds([...invocation.operands, SDK]);
  for (const each of packages) if (!each.manifest.bin) entryOf(each);
  const files: string[] = [];
  for (const each of packages) {
    const file = await packFolder(each, userPath(invocation.get("out") ?? "."));
    tell(`Wrote ${file}`);
    files.push(shellWord(file));
  }
  tell("Keep these files with your project, and run there:");
  print(`npm install ${files.join(" ")}`);
  return 0;
}
