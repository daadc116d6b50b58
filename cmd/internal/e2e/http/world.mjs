// What testenv is to the Go tests: the real binary in a throwaway folder, with no inherited variables and no tmux.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const repository = fileURLToPath(new URL("../../../../", import.meta.url));
const binary = process.env.EARSHOT_TEST_BINARY ?? join(repository, "bin/earshot");
export const installed = createRequire(join(repository, ".cache/http/"));
const { Client } = installed("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = installed("@modelcontextprotocol/sdk/client/stdio.js");

export class World {
  root = mkdtempSync(join(tmpdir(), "es"));
  dir = join(this.root, "mesh");
  env = {
    HOME: this.root, PATH: join(this.root, "bin"), TMPDIR: this.root, TMUX_TMPDIR: this.root,
    EARSHOT_DIR: this.dir, EARSHOT_TMUX: "off", EARSHOT_TMUX_SOCKET: join(this.root, "tmux.sock"),
  };
  cleanups = [() => until("the world is gone", () => this.#remove())];

  // A test's end closes its world.
  constructor(test) {
    test?.after(() => this.close());
  }

  async close() {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
  }

  // The last process to end may have started a keeper, which writes to the folder as it comes up.
  #remove() {
    this.signalKeeper("SIGKILL");
    return rm(this.root, { recursive: true, force: true }).then(() => true, () => false);
  }

  // recordAlerts has the processes that start from now on call a notify program. Its result waits for an alert of a kind.
  recordAlerts(pageURL) {
    const [program, record] = [join(this.root, "notify"), join(this.root, "alerts.jsonl")];
    writeFileSync(record, "");
    writeFileSync(program, `#!/bin/sh\nprintf '%s\\n' "$(/bin/cat)" >> '${record}'\n`, { mode: 0o700 });
    Object.assign(this.env, { EARSHOT_NOTIFY: program, EARSHOT_PAGE_URL: pageURL });
    return async (kind, within) => {
      const find = () => readFileSync(record, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line)).find((alert) => alert.kind === kind);
      await until(`a ${kind} alert has come`, find, within);
      return find();
    };
  }

  // signalKeeper signals the process that watches this world's open requests, and reports whether there is one.
  signalKeeper(signal) {
    try {
      return process.kill(JSON.parse(readFileSync(join(this.dir, "watch.json"))).keeper.pid, signal);
    } catch {
      return false;
    }
  }

  run(...args) {
    return JSON.parse(execFileSync(binary, ["--json", ...args], { env: this.env, cwd: this.root, maxBuffer: 1 << 26 }));
  }

  // serve returns the URLs that the server printed, its process and its address.
  async serve(addr = "127.0.0.1:0", ...args) {
    const process = spawn(binary, ["serve", "--json", "--addr", addr, ...args], { env: this.env, cwd: this.root, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(process, "exit");
    const stop = (signal = "SIGKILL") => (process.kill(signal), exited);
    this.cleanups.push(stop);
    for await (const line of createInterface(process.stdout)) {
      const urls = JSON.parse(line);
      return { ...urls, process, stop, addr: new URL(urls.page).host };
    }
    throw new Error("earshot serve did not start");
  }

  // connect returns the official client, whose call gives a tool's result or throws its error.
  async connect(transport, name = "typescript") {
    const client = new Client({ name, version: "1" });
    this.cleanups.push(() => client.close());
    await client.connect(transport);
    client.call = async (name, args, options) => {
      const result = await client.callTool({ name, arguments: args }, undefined, options);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    };
    return client;
  }

  // agent starts a stdio agent in a repository of the given name.
  agent(name, { project = "shop", about = "", cli, env } = {}) {
    const cwd = join(this.root, project);
    mkdirSync(join(cwd, ".git"), { recursive: true });
    writeFileSync(join(cwd, ".git", "HEAD"), "");
    return this.connect(new StdioClientTransport({ command: binary, args: ["mcp", "--name", name, "--about", about], env: { ...this.env, ...env }, cwd }), cli);
  }

  // agentWithBell stands in for Claude Code, whose server rings a socket. The agent's bells lists what came there.
  async agentWithBell(name, options) {
    const socket = join(this.root, name + "-inbox", process.pid + ".sock");
    mkdirSync(dirname(socket));
    const bells = [];
    const inbox = createServer(async (connection) => bells.push(await text(connection))).listen(socket);
    this.cleanups.push(() => inbox.close());
    const env = { CLAUDE_CODE_MESSAGING_SOCKET: socket, CLAUDE_CODE_MESSAGING_TOKEN: "none" };
    return Object.assign(await this.agent(name, { ...options, cli: "claude-code", env }), { bells });
  }
}

// launchChromium starts the one that CHROMIUM names, or else Chromium's headless shell, which takes half the CPU time of the whole browser.
export function launchChromium(...args) {
  const onPath = process.env.PATH.split(delimiter).map((dir) => join(dir, "chromium-headless-shell")).find(existsSync);
  return installed("playwright-core").chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args: ["--disable-gpu", ...args] });
}

// The tests that play at random repeat their play. SEED gives another.
export const seed = Number(process.env.SEED ?? 1);

// patience only bounds a failing test.
export const patience = Number(process.env.PATIENCE ?? 60_000);

// until waits for a condition.
export async function until(what, holds, within = patience) {
  for (const deadline = Date.now() + within; !(await holds()); await new Promise((resume) => setTimeout(resume, 50))) {
    if (Date.now() > deadline) throw new Error("gave up waiting until " + what);
  }
}
