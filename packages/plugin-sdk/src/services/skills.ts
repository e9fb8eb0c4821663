import type { Caller, Service } from "./service.ts";

export interface Skill {
  name: string;
  /** The absolute path of its SKILL.md. */
  path: string;
  /** The file as it is on disk, with any BOM and CRLF. */
  content: string;
  /** The host will not change it, for instance because a plugin ships it. */
  readOnly: boolean;
}

/** `staged` means that nothing is written until the user approves it in the host. */
export type SkillWrite = { status: "written" } | { status: "staged"; pending_id: string };

/** The host's skills. A write that the host turns down rejects with `refused` and its reason. */
export interface Skills {
  view(name: string): Promise<Skill | undefined>;
  /** Never overwrites. */
  create(name: string, content: string): Promise<SkillWrite>;
  /** A host may match loosely or change line endings: view the skill afterwards. */
  patch(name: string, edit: { old_string: string; new_string: string }): Promise<SkillWrite>;
  replace(name: string, content: string): Promise<SkillWrite>;
  /**
   * One of the skill's linked files, such as `references/rates.md`, with that file's `path` and
   * `content`. There is none at a path that leads out of the skill, by a symbolic link either.
   */
  viewFile?(name: string, filePath: string): Promise<Skill | undefined>;
  /** Overwrites a file that `viewFile` finds. */
  replaceFile?(name: string, filePath: string, content: string): Promise<SkillWrite>;
  /** Why the host would refuse any change to the skill as it stands, and what to do about it. */
  refusal?(name: string): Promise<string | undefined>;
  /** Whether a staged write still awaits the user. */
  isPending(pendingId: string): Promise<boolean>;
}

export type HostSkills = Skills | ((caller: Caller) => Skills);

/** `folderSkills` is both its fake and what hosts without skills of their own supply. */
export const skillsService: Service<{ skills: Skills }, HostSkills> = {
  may: "read, create and change your skills",
  lend({ supplied, caller, lacking }) {
    const no = (): Promise<never> => Promise.reject(lacking());
    const absent = { view: no, create: no, patch: no, replace: no, isPending: no };
    return { skills: typeof supplied === "function" ? supplied(caller) : (supplied ?? absent) };
  },
};
