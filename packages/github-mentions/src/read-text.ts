import { PluginError } from "@hermes/plugin-sdk";
import { decodeText, readUpTo, storageError, systemErrorCode } from "@hermes/plugin-sdk/storage";

/** A text file as any editor saves it, or `undefined` if there is none. */
export function readText(file: string, limitMegabytes: number): string | undefined {
  const refuse = (fault: string): PluginError =>
    new PluginError("invalid_settings", `${file} was not read, because it ${fault}`);
  let bytes: Buffer | undefined;
  try {
    bytes = readUpTo(file, limitMegabytes * 2 ** 20);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemErrorCode(error) ?? "")) return undefined;
    throw storageError("read", file, error);
  }
  if (!bytes) throw refuse(`is over ${limitMegabytes} MB; check that it is the right file`);
  const text = decodeText(bytes);
  if (text === undefined) throw refuse("is not UTF-8; save it as UTF-8");
  return text;
}
