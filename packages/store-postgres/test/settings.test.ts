import { hostname } from "node:os";
import { inspect } from "node:util";
import { postgresStore } from "@hermes/store-postgres";
import { expect, it } from "vitest";

// Nothing here connects: a store does that when it is first used.
const URL = "postgres://app:hunter2@db.invalid/bot";

it("takes its settings from the URL, else from its options, else from the machine", () => {
  const options = { instance: "code", keepDays: 7, schema: "mine" };
  expect(postgresStore(`${URL}?instance=web-1&keep_days=400`, options)).toMatchObject({
    place: "PostgreSQL at db.invalid:5432/bot (schema mine)",
    instance: "web-1",
    keepDays: 400,
  });
  expect(postgresStore(URL)).toMatchObject({ instance: hostname(), keepDays: undefined });
});

it.each([
  [undefined, "does not start with postgres://"],
  ["mysql://app:hunter2@db.invalid/bot", "does not start with postgres://"],
  ["postgres://app:hunter2@db.invalid:port/bot", "malformed"],
  ["postgres://app:12/hunter2@db.invalid/bot", "percent-encoded"],
  ["postgres://app:12?hunter2@db.invalid/bot", "percent-encoded"],
  ["postgres://app:x@hunter2#1@db.invalid/bot", "percent-encoded"],
  [`${URL}?keepDays=30`, "write keep_days"],
  [`${URL}?keep_days=0`, "from 1 to"],
  [`${URL}?keep_days=30d`, "from 1 to"],
  [`${URL}?keep_days=`, "from 1 to"],
  [`${URL}?schema=a"b`, "no plain name"],
  [`${URL}?instance=a%00b`, "printable"],
  [`${URL}?sslrootcert=/nowhere/ca.pem`, "cannot be read (ENOENT)"],
])("refuses %s without showing the password", (url, fault) => {
  let shown = "";
  try {
    postgresStore(url);
  } catch (error) {
    shown = inspect(error, { depth: null });
  }
  expect(shown).toContain(fault);
  expect(shown).not.toContain("hunter2");
});
