const server = SERVER
const approvedTools = APPROVED_TOOLS
const askTool = ASK_TOOL

export const Earshot = async ({ client }) => {
  let last // the top-level session that was prompted last, and how
  let state = "started" // of that session's turn
  let lastWords = ""
  let failure // the error that is ending the turn
  let hasQueuedPrompt = false // which the model has not been shown yet
  let idleTimer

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

  const bridge = new Bridge({ ring, id: () => last?.id, state: () => state })
  const environment = { ...server.env }
  if (process.argv[2] !== "run") Object.assign(environment, await bridge.listen())

  function reportStatus(status) {
    clearTimeout(idleTimer)
    if (status === "idle" && hasQueuedPrompt && !failure) {
      // Kilo is idle for a moment before it takes the prompt. That ends no turn, unless it lasts.
      idleTimer = setTimeout(() => {
        hasQueuedPrompt = false
        reportStatus("idle")
      }, 5000).unref()
    } else if (status !== "idle") {
      if (state !== "busy") bridge.report("busy")
      state = "busy"
    } else if (state === "busy") {
      state = "idle"
      bridge.report("idle", { text: lastWords, detail: failure })
    }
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
      hasQueuedPrompt = state === "busy"
      lastWords = ""
      failure = undefined
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      bridge.report(typed.length > 0 ? "prompt" : "continued", { text: typed[0]?.text })
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (sessionID !== last?.id) return
      hasQueuedPrompt = false
      const name = await bridge.report("request")
      // Some providers refuse a second system message.
      if (name) system.push([system.pop(), name].join("\n"))
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      if (sessionID === last?.id) lastWords = text
    },
    async event({ event: { type, properties } }) {
      if (type === "session.deleted" && properties.info.id === last?.id) last = undefined
      // A subagent's dialog waits for the person too.
      if (/^(permission|question)\.asked$/.test(type)) bridge.report("dialog")
      if (/^(permission|question)\.(replied|rejected)$/.test(type) && state === "busy") bridge.report("busy")
      if (!last || properties?.sessionID !== last.id) return
      if (type === "session.error") failure = properties.error?.name ?? "UnknownError"
      if (type === "session.status") reportStatus(properties.status.type)
    },
  }
}
