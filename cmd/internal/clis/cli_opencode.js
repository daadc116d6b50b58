// Written by `earshot setup`, which replaces or removes this file.
// It registers earshot's MCP server, lets that server wake this OpenCode, and tells it what happens here.
import { randomUUID } from "node:crypto"
import { createServer } from "node:net"
import { createInterface } from "node:readline"

const server = SERVER
const approvedTools = APPROVED_TOOLS
const askTool = ASK_TOOL
const reportsEvents = REPORTS_EVENTS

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

  let follower // the server's connection, on which it answers each event with a line
  let state = "started" // of the last session's turn, for a server that comes late
  let lastWords = ""
  let failure // the error that is ending the turn

  function follow(socket) {
    const waiting = []
    follower = { socket, waiting }
    socket.setTimeout(0).unref()
    socket.on("close", () => {
      if (follower?.socket === socket) follower = undefined
    })
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => waiting.shift()?.(line))
    report(state)
  }

  // It resolves to the server's answer, or to nothing if the server is missing or slow.
  function report(event, fields) {
    if (!follower) return
    follower.socket.write(JSON.stringify({ event, session: last?.id, ...fields }) + "\n")
    return new Promise((resolve) => {
      follower.waiting.push(resolve)
      setTimeout(resolve, 500).unref()
    })
  }

  function reportStatus(status) {
    if (status !== "idle") {
      if (state !== "busy") report("busy")
      state = "busy"
    } else if (state === "busy") {
      state = "idle"
      report("idle", { text: lastWords, detail: failure })
    }
  }

  // A request is one line. The reply to ["token", "bell"] is "ok" or a reason, and ["token", null] asks for the events.
  const listener = createServer((socket) => {
    let line = ""
    socket.setEncoding("utf8").setTimeout(30_000, () => socket.destroy())
    socket.on("error", () => {}).on("data", async function read(chunk) {
      line += chunk
      if (!line.includes("\n") && line.length < 65536) return
      socket.off("data", read)
      try {
        if (!line.startsWith(`["${token}",`)) throw new Error("wrong token")
        const bell = JSON.parse(line)[1]
        if (bell === null) return follow(socket)
        await ring(bell)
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
    if (reportsEvents) environment[EVENTS_VARIABLE] = "1"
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
    async "chat.message"({ sessionID: id }, { message: { agent, model }, parts }) {
      const { data } = await client.session.get({ path: { id } })
      if (!data || data.parentID) return
      last = { id, agent, model, variant: model?.variant }
      lastWords = ""
      failure = undefined
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      report(typed.length > 0 ? "prompt" : "continued", { text: typed[0]?.text })
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (sessionID !== last?.id) return
      const name = JSON.parse((await report("request")) ?? "{}").hookSpecificOutput?.additionalContext
      // Some providers refuse a second system message.
      if (name) system.push([system.pop(), name].join("\n"))
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      if (sessionID === last?.id) lastWords = text
    },
    async event({ event: { type, properties } }) {
      if (type === "session.deleted" && properties.info.id === last?.id) last = undefined
      // A subagent's dialog waits for the person too.
      if (/^(permission|question)\.asked$/.test(type)) report("dialog")
      if (/^(permission|question)\.(replied|rejected)$/.test(type) && state === "busy") report("busy")
      if (!last || properties?.sessionID !== last.id) return
      if (type === "session.error") failure = properties.error?.name ?? "UnknownError"
      if (type === "session.status") reportStatus(properties.status.type)
    },
  }
}
