import { readFileSync, statSync } from "node:fs";
import { PluginError, storageError } from "@hermes/plugin-sdk";

function encodingOf(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
}

/** A text file as any editor saves it, or `undefined` if there is none. */
export function readText(file: string, limitMegabytes: number): string | undefined {
  const refuse = (fault: string): PluginError =>
    new PluginError("invalid_settings", `${file} was not read, because it ${fault}`);
  let bytes: Buffer;
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > limitMegabytes * 2 ** 20) {
      throw refuse(`is over ${limitMegabytes} MB; check that it is the right file`);
    }
    bytes = readFileSync(file);
  } catch (error) {
    throw storageError("read", file, error);
  }
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw refuse("is not UTF-8; save it as UTF-8");
  }
}
