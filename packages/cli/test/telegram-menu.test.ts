import { expect, it, vi } from "vitest";
import { hasDefaultMenu } from "../src/install/telegram-menu.ts";

it.each([
  [undefined, "", false],
  [undefined, "1:x", true],
  [{ enabled: true }, "", true],
  [{ enabled: false }, "1:x", false],
  [{ extra: { command_menu: { max_commands: 100 } } }, "1:x", false],
])("with Telegram settings %j and token '%s' gives %s", (telegram, token, expected) => {
  vi.stubEnv("TELEGRAM_BOT_TOKEN", token);
  expect(hasDefaultMenu(import.meta.dirname, { platforms: { telegram } })).toBe(expected);
  vi.unstubAllEnvs();
});
