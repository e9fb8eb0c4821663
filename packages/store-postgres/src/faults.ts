import { errorMessage, isPluginError, PluginError } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import pg from "pg";

const CHECK_SERVER = "check that it is running, and that this machine can reach it";

/** By the start of an SQLSTATE. After one of these, no other statement would succeed either. */
const OUTAGES: Record<string, string> = {
  "08": CHECK_SERVER,
  "57P": CHECK_SERVER,
  "28": "correct the user and password in the store's URL",
  "3D000": "create the database, or correct its name in the store's URL",
  "42P01": "its tables are gone, and will be created again",
  "53300": "raise its max_connections, or put a pooler before it",
};

const REFUSALS: Record<string, string> = {
  "25006": "give the URL of the primary server, not of a replica",
  "42501": "let the URL's user create the schema and change its tables",
  "53100": "free some space on its disk",
  "55P03": "another instance is holding it; try again",
};

function adviceIn(table: Record<string, string>, state = ""): string | undefined {
  return Object.entries(table).find(([start]) => state.startsWith(start))?.[1];
}

/** Nothing listens on its port, or it is starting or stopping. */
export function isRestarting(error: unknown): boolean {
  return ["ECONNREFUSED", "57P03"].includes(String((error as { code?: unknown }).code));
}

/** `unavailable` means an outage. The driver's error is no `cause`, since it can lead to the URL. */
export function explain(place: string, error: unknown): PluginError {
  if (isPluginError(error)) return error;
  const reason = systemErrorCode(error) ?? errorMessage(error);
  const state = error instanceof pg.DatabaseError ? error.code : undefined;
  const advice = state ? adviceIn(OUTAGES, state) : CHECK_SERVER;
  return advice
    ? new PluginError("unavailable", `${place} is away (${reason})`, { advice })
    : new PluginError("storage", `${place} refused: ${reason}`, {
        advice: adviceIn(REFUSALS, state),
      });
}
