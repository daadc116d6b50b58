// Written by `earshot setup`, which replaces or removes this file.
// It registers earshot's MCP server, and lets that server wake this OpenCode.
import { randomUUID } from "node:crypto"
import { createServer } from "node:net"

const server = SERVER
const approvedTools = APPROVED_TOOLS
const askTool = ASK_TOOL

export const Earshot = async ({ client }) => {
  const token = randomUUID()
  let last // the top-level session that was prompted last, and how

  async function ring(text) {
    if (!last) {
      const { data } = await client.session.create({ body: {}, throwOnError: true })
      last = { id: data.id }
      await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: data.id } } })
    }
    // Without its agent, a session in Plan mode would run the turn as Build.
    const { id, ...how } = last
    await client.session.promptAsync({ path: { id }, body: { ...how, parts: [{ type: "text", text }] }, throwOnError: true })
  }

  // A request is one line, ["token", "bell"]. The reply is "ok" or a reason.
  const listener = createServer((socket) => {
    let line = ""
    socket.setEncoding("utf8").setTimeout(30_000, () => socket.destroy())
    socket.on("error", () => {}).on("data", async function read(chunk) {
      line += chunk
      if (!line.includes("\n") && line.length < 65536) return
      socket.off("data", read)
      try {
        if (!line.startsWith(`["${token}",`)) throw new Error("wrong token")
        await ring(JSON.parse(line)[1])
        socket.end("ok\n")
      } catch (error) {
        socket.end(JSON.stringify(error.message ?? error) + "\n")
      }
    })
  })
  const environment = { ...server.env }
  if (process.argv[2] !== "run") {
    await new Promise((resolve) => listener.on("error", resolve).listen(0, "127.0.0.1", resolve).unref())
    if (listener.listening) environment[BELL_VARIABLE] = `${listener.address().port} ${token}`
  }

  return {
    config(config) {
      const theirs = config.mcp?.earshot
      config.mcp = { ...config.mcp }
      config.mcp.earshot = { type: "local", command: [server.command, ...server.args], ...theirs }
      config.mcp.earshot.environment = { ...environment, ...theirs?.environment }

      // The last rule that matches wins. The user's rules that name earshot stay in force.
      const rules = typeof config.permission === "string" ? { "*": config.permission } : { ...config.permission }
      const ours = Object.fromEntries(approvedTools.map((tool) => ["earshot_" + tool, "allow"]))
      if (rules["*"] !== "deny") ours["earshot_" + askTool] = "ask"
      const named = Object.keys(rules).filter((key) => key.startsWith("earshot"))
      config.permission = Object.fromEntries([
        ...Object.entries(rules).filter(([key]) => !named.includes(key)),
        ...Object.entries(ours).filter(([key]) => !named.includes(key)),
        ...named.map((key) => [key, rules[key]]),
      ])
    },
    async "chat.message"({ sessionID: id }, { message: { agent, model } }) {
      const { data } = await client.session.get({ path: { id } })
      if (data && !data.parentID) last = { id, agent, model, variant: model?.variant }
    },
    async event({ event }) {
      if (event.type === "session.deleted" && event.properties.info.id === last?.id) last = undefined
    },
  }
}
