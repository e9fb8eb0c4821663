import { isRecord } from "@hermes/plugin-sdk";
import { readSecrets } from "../secrets.ts";

export const FULL_MENU =
  "Hermes' Telegram menu may be full. Typed commands still work; to list them, set platforms.telegram.extra.command_menu.max_commands: 100 in config.yaml.";

function valueAt(config: unknown, ...path: string[]): unknown {
  return path.reduce((node, key) => (isRecord(node) ? node[key] : undefined), config);
}

function hasBotToken(home: string): boolean {
  try {
    return !!readSecrets(home).TELEGRAM_BOT_TOKEN;
  } catch {
    // An unreadable .env is no reason to fail for the sake of a hint.
    return false;
  }
}

/** Whether the home uses Telegram with Hermes' default menu, which its own commands can fill. */
export function hasDefaultMenu(home: string, config: unknown): boolean {
  const setting = (...path: string[]): unknown => valueAt(config, "platforms", "telegram", ...path);
  if (setting("enabled") === false || setting("extra", "command_menu")) return false;
  return !!(setting("enabled") || setting("token")) || hasBotToken(home);
}
