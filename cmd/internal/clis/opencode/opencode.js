const server = SERVER
const approvedTools = APPROVED_TOOLS
const askTool = ASK_TOOL

// nameOfEntry prefers an entry of the user's that starts earshot under another name to a second server.
function nameOfEntry(servers) {
  const servesOwnTools = ([program, subcommand, ...options]) =>
    /(^|[/\\])earshot(\.exe)?$/i.test(program) && subcommand === "mcp" && !options.some((option) => option.startsWith("--tools"))
  const other = Object.keys(servers).find((name) => servesOwnTools(servers[name]?.command ?? []))
  return servers.earshot || !other ? "earshot" : other
}

export const Earshot = async ({ client, directory }) => {
  let last // { id, how }: the top-level session that was shown or prompted last, and its last prompt's agent and model
  let state = "started" // of that session's turn
  let lastWords = ""
  let failure // the error that is ending the turn
  let isRetrying = false // it waits to send a failed request again
  let hasQueuedPrompt = false // which the model has not been shown yet
  let told // the name and the role, which a request must have also if the server is slow
  let idleTimer
  let wasRung = false // a bell has started or joined that turn
  let hasUsedEarshot = false // in that turn
  let prefix = "earshot" // of its tools' names
  const away = new Set() // the sessions whose turns the person has left running
  const ending = new Set() // the sessions whose turns are to end, since they have left the screen
  const dialogs = new Dialogs(client, directory)

  const terminals = new Terminals(client, (before, after) => {
    if (before?.session) leave(before, after)
    if (after?.session) ending.delete(after.session)
    if (after && !(last && terminals.shows(last.id))) follow(after.session)
  })

  function leave({ session: id, pid }, after) {
    const isInTurn = id === last?.id && (wasRung || state === "busy")
    if (!isInTurn || terminals.shows(id)) return
    // People look at another session while their own turn runs, and a server of its own is there to run one without a terminal.
    const mayBeLeftRunning = after?.session || pid !== process.pid
    if (mayBeLeftRunning && !wasRung && !hasUsedEarshot) return void away.add(id)
    ending.add(id)
    client.session.abort({ path: { id } })
    client.tui.showToast({ body: { message: "earshot ended the turn of the session that you left, since nobody would see it.", variant: "warning" } })
    failure = "interrupted"
    reportStatus("idle")
  }

  // On the home screen the last agent and model stay chosen.
  function follow(id) {
    if (id === last?.id) return
    last = id ? { id } : { ...last, id }
    state = away.has(id) ? "busy" : "started"
    wasRung = false
    hasUsedEarshot = false
    hasQueuedPrompt = false
    clearTimeout(idleTimer)
    bridge.report("started")
    if (state === "busy") bridge.report("busy")
    for (const dialog of dialogs.idsOf(id)) bridge.report("dialog", { detail: dialog })
  }

  // The server calls this every second.
  function hidden() {
    const isInThisProcess = terminals.reports.some(({ pid }) => pid === process.pid)
    if (!isInThisProcess) terminals.ask()
    if (terminals.reports.length === 0) return "unseen"
  }

  async function ring(text) {
    const reports = await terminals.fresh()
    const report = reports.find(({ session }) => session && session === last?.id) ?? reports.at(-1)
    if (!report) return terminals.reports.length > 0 ? "busy" : "unseen"
    let id = report.session
    const how = { ...(id ? await lastPrompted(id) : last?.how) }
    // A running turn keeps its agent, and the screen shows a session's own only once it has loaded the messages.
    const isChoiceOnScreen = !how.agent || !id || (report.hasMessages && state !== "busy")
    if (isChoiceOnScreen) how.agent = (await agentCalled(report.agent)) ?? how.agent
    if (!id) {
      id = (await client.session.create({ body: {}, throwOnError: true })).data.id
      await terminals.show(report, id)
    }
    if (!terminals.shows(id)) return "unseen"
    follow(id)
    wasRung = true
    await client.session.promptAsync({ path: { id }, body: { ...how, parts: [{ type: "text", text }] }, throwOnError: true })
  }

  // It resolves to what the session was doing. A dialog is left alone: an abort would keep it on screen, with nothing behind it.
  async function interrupt() {
    if (!last?.id || !(state === "busy" || wasRung || (await isRunning(last.id)))) return "idle"
    if (dialogs.idsOf(last.id).length > 0) return "blocked"
    const path = { id: last.id }
    for (let tries = 0; tries < 50; tries++) {
      await client.session.abort({ path, throwOnError: true })
      await new Promise((resolve) => setTimeout(resolve, 100))
      if (await isRunning(path.id)) continue
      failure = "interrupted"
      reportStatus("idle")
      return "working"
    }
    throw new Error("its turn goes on: look at its terminal")
  }

  // This also knows of a turn that began before its session was followed.
  async function isRunning(id) {
    const { data } = await client.session.status({ throwOnError: true })
    return (data[id]?.type ?? "idle") !== "idle"
  }

  async function agentCalled(label) {
    const { data } = await client.app.agents({ throwOnError: true })
    return data.find(({ name, displayName }) => [name, displayName ?? name].some((word) => word.toLowerCase() === label?.toLowerCase()))?.name
  }

  // Without its agent, a session in Plan mode would run the turn as Build.
  async function lastPrompted(id) {
    if (id === last?.id && last.how) return last.how
    const { data } = await client.session.messages({ path: { id }, throwOnError: true })
    return howOf(data.findLast(({ info }) => info.role === "user")?.info ?? {})
  }

  // A subagent has a session of its own.
  async function topOf(id) {
    const { data } = await client.session.get({ path: { id } })
    return data?.parentID ? topOf(data.parentID) : id
  }

  // A subagent's dialog waits for the person too.
  async function openDialog(request) {
    const top = await topOf(request.sessionID)
    dialogs.add(request, top)
    if (top === last?.id) bridge.report("dialog", { detail: request.id })
  }

  function closeDialog(id) {
    if (dialogs.delete(id)) bridge.report("answered", { detail: id })
  }

  const privileged = {
    interrupt,
    dialogs: () => dialogs.describe(last?.id),
    async answer({ prompt: text, ...reply }) {
      const { id } = last
      const wasOpen = await dialogs.answer(reply)
      if (wasOpen && text) {
        // A prompt that joins the ending turn would end with it.
        for (let tries = 0; state === "busy" && tries < 100; tries++) await new Promise((resolve) => setTimeout(resolve, 20))
        await client.session.promptAsync({ path: { id }, body: { ...(await lastPrompted(id)), parts: [{ type: "text", text }] }, throwOnError: true })
      }
      return wasOpen
    },
  }

  // A dialog's answer must not overtake the lookup of its session.
  let reported = Promise.resolve()
  const inOrder = (report) => void (reported = reported.then(report).catch(() => {}))

  const howOf = ({ agent, model }) => ({ agent, model, variant: model?.variant })

  const bridge = new Bridge({ ring, hidden, privileged, id: () => last?.id, state: () => state })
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
      wasRung = false
      hasUsedEarshot = false
      bridge.report("idle", { text: lastWords, detail: failure })
    }
  }

  function reportRetry({ type, next }) {
    if (type === "retry") bridge.report("retry", { detail: new Date(next).toJSON() })
    if (type === "busy" && isRetrying) bridge.report("busy")
    isRetrying = type === "retry"
  }

  return {
    config(config) {
      const name = nameOfEntry(config.mcp ?? {})
      const theirs = config.mcp?.[name]
      config.mcp = { ...config.mcp }
      config.mcp[name] = { type: "local", command: [server.command, ...server.args], ...theirs }
      config.mcp[name].environment = { ...environment, ...theirs?.environment }

      // The last rule that matches wins. The user's rules that name earshot stay in force.
      prefix = name.replace(/[^\w-]/g, "_")
      const rules = typeof config.permission === "string" ? { "*": config.permission } : { ...config.permission }
      const ours = Object.fromEntries(approvedTools.map((tool) => [`${prefix}_${tool}`, "allow"]))
      if (rules["*"] !== "deny") ours[`${prefix}_${askTool}`] = "ask"
      const named = Object.keys(rules).filter((key) => key.startsWith(prefix))
      config.permission = Object.fromEntries([
        ...Object.entries(rules).filter(([key]) => !named.includes(key)),
        ...Object.entries(ours).filter(([key]) => !named.includes(key)),
        ...named.map((key) => [key, rules[key]]),
      ])
    },
    async "chat.message"({ sessionID: id }, { message, parts }) {
      const { data } = await client.session.get({ path: { id } })
      if (!data || data.parentID) return
      // Another client can prompt a session beside the one on screen.
      if (id !== last?.id && last?.id && terminals.shows(last.id) && !terminals.shows(id)) return
      last = { id, how: howOf(message) }
      hasQueuedPrompt = state === "busy"
      lastWords = ""
      failure = undefined
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      bridge.report(typed.length > 0 ? "prompt" : "continued", { text: typed[0]?.text })
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (sessionID !== last?.id) return
      hasQueuedPrompt = false
      told = (await bridge.report("request")) ?? told
      // Some providers refuse a second system message.
      if (told) system.push([system.pop(), told].join("\n"))
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      dialogs.noteCall({ tool, sessionID, callID }, args)
      if (!tool.startsWith(prefix + "_")) return
      const id = await topOf(sessionID)
      if (away.has(id) && !terminals.shows(id)) throw new Error("No terminal shows this session, so it can neither send nor fetch mail until the user opens it again.")
      if (id === last?.id) hasUsedEarshot = true
    },
    async "tool.execute.after"(call) {
      dialogs.forgetCall(call)
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      if (sessionID === last?.id) lastWords = text
    },
    async event({ event: { type, properties } }) {
      if (type === "tui.command.execute") terminals.hear(properties.command)
      if (type === "message.part.updated" && properties.part.state?.status === "error") dialogs.forgetCall(properties.part) // no hook tells
      if (type === "session.status" && properties.status.type === "idle") {
        away.delete(properties.sessionID)
        dialogs.forgetCallsOf(properties.sessionID)
        inOrder(() => dialogs.idsOf(properties.sessionID).forEach(closeDialog)) // an abort answers none
      }
      // A prompt that was under way when its session left the screen begins a turn only now.
      if (type === "session.status" && ending.has(properties.sessionID)) {
        if (properties.status.type === "idle") ending.delete(properties.sessionID)
        else client.session.abort({ path: { id: properties.sessionID } })
      }
      if (type === "session.deleted" && properties.info.id === last?.id) last = undefined
      if (/^(permission|question)\.asked$/.test(type)) inOrder(() => openDialog(properties))
      if (/^(permission|question)\.(replied|rejected)$/.test(type)) inOrder(() => closeDialog(properties.requestID))
      if (!last?.id || properties?.sessionID !== last.id) return
      if (type === "session.error") failure = `${properties.error?.name ?? "UnknownError"} ${properties.error?.data?.statusCode ?? ""}`.trim()
      if (type === "session.status") reportStatus(properties.status.type)
      if (type === "session.status") reportRetry(properties.status)
    },
  }
}
