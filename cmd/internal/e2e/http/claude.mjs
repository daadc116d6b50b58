// Plays an interactive Claude Code in front of a real server, as far as its dialogs go.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export async function playClaude(world, name) {
  const config = join(world.root, ".claude-" + name);
  const socket = join(config, "inbox.sock");
  mkdirSync(join(config, "sessions"), { recursive: true });
  let since = 0;
  const setStatus = (status) => {
    since = Math.max(since + 1, Date.now());
    writeFileSync(join(config, "sessions", process.pid + ".json"), JSON.stringify({ sessionId: name, messagingSocketPath: socket, status, statusUpdatedAt: since }));
  };
  setStatus("busy");
  const agent = await world.agent(name, { cli: "claude-code", env: { CLAUDE_CONFIG_DIR: config, CLAUDE_CODE_MESSAGING_SOCKET: socket } });
  const hook = (event, fields) => agent.callTool({ name: "hook", arguments: { event, session: name, ...fields } }, undefined, { timeout: 600_000 });
  await hook("UserPromptSubmit");

  return Object.assign(agent, {
    answerInTerminal: () => setStatus("busy"),
    // ask opens a dialog, and gives the decision that the CLI is told, if any.
    async ask(tool, input) {
      setStatus("waiting");
      const result = await hook("PermissionRequest", { tool, input: JSON.stringify(input), folder: "/home/me/shop" }).catch(() => null); // the world may end first
      const output = result?.content[0].text;
      if (!output) return undefined;
      setStatus("busy");
      await hook("PostToolUse");
      return JSON.parse(output).hookSpecificOutput.decision;
    },
  });
}
