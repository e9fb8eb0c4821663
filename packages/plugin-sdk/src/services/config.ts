import type { Service } from "./service.ts";

/** Sets the value at `path`, or deletes it when `value` is `undefined`. */
export interface ConfigChange {
  path: readonly string[];
  value: unknown;
}

/** The host's configuration file. Hosts lend it to `cli` and `uninstall`. */
export interface HostConfig {
  read(): Promise<Record<string, unknown>>;
  /** Makes all the changes or none, and keeps the rest of the file as it is. */
  change(changes: readonly ConfigChange[]): Promise<void>;
  /** In a named profile: the default profile's file, which sets up the listeners that they share. */
  readonly defaultProfile?: HostConfig;
}

export const configService: Service<{ config: HostConfig }, HostConfig> = {
  may: "change config.yaml when you run its commands",
  lend({ supplied, lacking }) {
    const no = (): Promise<never> => Promise.reject(lacking());
    return { config: supplied ?? { read: no, change: no } };
  },
};
