import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { dirname, parse, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {{ name: string, verdict: string, tool: string, patterns: string[], from?: string }} Rule
 * @typedef {{ name: string, on: string, words: string[], seconds: number | null }} Hook
 * @typedef {Record<string, string | Record<string, string>>} Permissions
 * @typedef {[pattern: string, verdict: string]} Entry
 * @typedef {{ tool: string, sessionID: string, args?: Record<string, unknown> }} Call
 */

/** @type {{ isGlobal: boolean, rules: Rule[], hooks: Hook[] }} */
const profile = { isGlobal: false, rules: [], hooks: [] };

const EDITING = ["edit", "write", "multiedit", "apply_patch"];
const DEFAULT_SECONDS = 600;

/** @type {(pattern: string, text: string) => boolean} */
const fits = (pattern, text) => {
  const literal = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  const source = literal.replaceAll("*", ".*").replaceAll("?", ".").replace(/ \.\*$/, "( .*)?");
  return new RegExp(`^${source}$`, "s").test(text);
};

/** @type {(a: string, b: string) => boolean} */
const mayOverlap = (a, b) => {
  const [start, other] = [a, b].map((pattern) => pattern.split(/ ?[*?]/)[0]);
  return start.startsWith(other) || other.startsWith(start);
};

/**
 * The last match wins. So a question is followed by the denials that it would otherwise lift.
 * @type {(entries: Entry[], added: Entry) => Entry[]}
 */
const joined = (entries, [pattern, verdict]) => {
  if (verdict === "deny") return [...entries, [pattern, verdict]];
  const outranked = entries.findLastIndex(([other, it]) => it !== "deny" && fits(other, pattern));
  const denials = entries.slice(outranked + 1).filter(([other, it]) => it === "deny" && mayOverlap(other, pattern));
  if (denials.some(([other]) => fits(other, pattern))) return [...entries, [pattern, "deny"]];
  return [...entries, [pattern, verdict], ...denials];
};

/**
 * Sets each key anew, which puts it last.
 * @type {(table: Record<string, unknown>, entries: [string, unknown][]) => void}
 */
const append = (table, entries) => {
  for (const [key, value] of entries) {
    delete table[key];
    table[key] = value;
  }
};

/** @type {(permissions: Permissions, tool: string, added: Entry[]) => void} */
const addForTool = (permissions, tool, added) => {
  const own = Object.entries(permissions).filter(([name]) => fits(name, tool));
  const entries = own.flatMap(([, it]) => Object.entries(typeof it === "string" ? { "*": it } : it));
  /** @type {Record<string, string>} */
  const table = {};
  append(table, added.reduce(joined, entries));
  append(permissions, [[tool, table]]);
};

/** @type {(permissions: Permissions, added: Entry) => void} */
const addForServer = (permissions, added) => {
  /** @type {Entry[]} */
  const entries = Object.entries(permissions).map(([name, it]) => [name, typeof it === "string" ? it : it["*"]]);
  const [own, ...denials] = joined(entries, added).slice(entries.length);
  append(permissions, [own, ...denials.filter(([name]) => fits(own[0], name))]);
};

/** @param {{ client: { session: { promptAsync: (request: object) => Promise<unknown> } }, directory: string, worktree: string }} place */
export const Ctx = async ({ client, directory, worktree }) => {
  const checkout = worktree === parse(worktree).root ? directory : worktree;
  const root = profile.isGlobal ? checkout : resolve(dirname(fileURLToPath(import.meta.url)), "../..");
  /** @type {Record<string, string>} */
  const starts = { project: root, home: homedir(), root: parse(root).root };
  /** @type {Map<string, { start: string[], prompt: string[] }>} */
  const contexts = new Map();
  const agentSessions = new Set();

  /**
   * OpenCode spells a path from the root of the repository.
   * @type {(rule: Rule) => Entry[]}
   */
  const entriesOf = ({ from, patterns, verdict }) => {
    const start = from && starts[from] ? relative(worktree, starts[from]).replaceAll("\\", "/") : "";
    const spell = (/** @type {string} */ pattern) =>
      start ? [`${start}/${pattern}`, relative(worktree, resolve(starts[from ?? ""], pattern))] : [pattern];
    return patterns.flatMap(spell).map((pattern) => [pattern, verdict]);
  };

  /**
   * Runs the hooks of `events`, and returns what they print. It throws what the first that blocks says.
   * @type {(events: string[], input: object) => string[]}
   */
  const run = (events, input) =>
    profile.hooks
      .filter((hook) => events.includes(hook.on))
      .flatMap(({ name, on, words: [program, ...args], seconds }) => {
        const { status, stdout, stderr } = spawnSync(program.includes("/") ? resolve(root, program) : program, args, {
          cwd: root,
          env: { ...process.env, PWD: root },
          input: `${JSON.stringify({ event: on, cwd: directory, ...input })}\n`,
          encoding: "utf8",
          timeout: (seconds ?? DEFAULT_SECONDS) * 1000,
        });
        if (status === 2 && on !== "session-start") throw new Error(stderr.trim() || `Blocked by the hook ${name}.`);
        return status === 0 && stdout.trim() ? [stdout.trim()] : [];
      });

  /** @type {(events: string[], input: object) => string | undefined} */
  const objection = (events, input) => {
    try {
      run(events, input);
    } catch (error) {
      return /** @type {Error} */ (error).message;
    }
  };

  /** @type {(moment: string, tool: string) => string[]} */
  const eventsOf = (moment, tool) => [
    `${moment}-tool`,
    ...(tool === "bash" ? [`${moment}-shell`] : []),
    ...(EDITING.includes(tool) ? [`${moment}-edit`] : []),
  ];

  return {
    /** @param {{ permission?: Permissions | string }} config */
    config: async (config) => {
      const permissions = typeof config.permission === "string" ? { "*": config.permission } : (config.permission ?? {});
      for (const tool of ["bash", "read", "edit", "mcp"]) {
        const added = profile.rules.filter((rule) => rule.tool === tool).flatMap(entriesOf);
        if (tool === "mcp") for (const entry of added) addForServer(permissions, entry);
        else if (added.length) addForTool(permissions, tool, added);
      }
      config.permission = permissions;
    },

    /** @type {(input: { sessionID: string }, output: { parts: { text?: string }[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      if (agentSessions.has(sessionID)) return;
      const start = contexts.get(sessionID)?.start ?? run(["session-start"], { sessionID });
      contexts.set(sessionID, { start, prompt: [] });
      const prompt = parts.flatMap((part) => part.text ?? []).join("\n");
      contexts.set(sessionID, { start, prompt: run(["prompt"], { sessionID, prompt }) });
    },

    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = contexts.get(sessionID ?? "");
      if (context) system.push(...context.start, ...context.prompt);
    },

    /** @type {(call: Call, output: { args: Record<string, unknown> }) => Promise<void>} */
    "tool.execute.before": async (call, { args }) => {
      const url = String(args?.url);
      const host = call.tool === "webfetch" && URL.canParse(url) ? `.${new URL(url).hostname.replace(/\.$/, "")}` : "";
      const denial = profile.rules.find((rule) => rule.tool === "webfetch" && host.endsWith(`.${rule.patterns[0]}`));
      if (denial) throw new Error(`Refused by the rule \`${denial.name}\`.`);
      run(eventsOf("before", call.tool), { ...call, args });
    },

    /** @type {(call: Call, result: { output?: string, content?: object[] }) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      const text = objection(eventsOf("after", call.tool), call);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output = `${result.output ?? ""}\n\n${text}`;
    },

    /** @param {{ event: { type: string, properties: { sessionID?: string, info?: { id: string, parentID?: string } } } }} input */
    event: async ({ event: { type, properties } }) => {
      const { sessionID, info } = properties;
      if (type === "session.created" && info?.parentID) agentSessions.add(info.id);
      if (type !== "session.idle" || agentSessions.has(sessionID)) return;
      const text = objection(["stop"], { sessionID });
      if (text) await client.session.promptAsync({ path: { id: sessionID }, body: { parts: [{ type: "text", text }] } });
    },
  };
};
