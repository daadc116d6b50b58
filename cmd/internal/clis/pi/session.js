// followSession connects a session of pi, or of Oh My Pi, to a bridge. The caller tells it of dialogs and of a turn's end.
function followSession(pi, context) {
  let state = "started"
  let dialogs = 0
  let typed = false // the person is starting the next turn
  let lastReply

  const bridge = new Bridge({ ring, id: () => context.sessionManager.getSessionId(), state: () => state })

  // A queued bell would start a turn even after a hint has led to the fetch, and Esc would drop it.
  async function ring(bell) {
    await bridge.followed() // mail that waited for this session rings as its server starts
    if (dialogs > 0) return "dialog"
    const hasTools = pi.getAllTools().some(({ name }) => /earshot_+messages$/.test(name)) // which come a moment after the server
    if (!hasTools || !context.isIdle()) return "busy"
    const content = [bell, await bridge.report("name")].join("\n").trim()
    typed = false
    pi.sendMessage({ customType: "earshot", content, display: true }, { triggerTurn: true, deliverAs: "followUp" })
  }

  pi.on("input", ({ source }) => {
    if (source === "extension") return
    typed = true
    if (state === "busy") bridge.report("prompt")
  })
  pi.on("before_agent_start", async () => {
    const content = await bridge.report("name")
    if (content) return { message: { customType: "earshot", content, display: false } }
  })
  pi.on("agent_start", () => {
    if (state !== "busy") bridge.report(typed ? "prompt" : "continued")
    state = "busy"
    lastReply = undefined
  })
  pi.on("tool_result", async ({ content, structuredContent, parentToolCallId }) => {
    if (parentToolCallId) return // a script gets this result, not the model
    const hint = await bridge.report("tool")
    if (hint) return { content: [...content, { type: "text", text: hint }], structuredContent }
  })
  pi.on("agent_end", ({ messages }) => {
    lastReply = messages.findLast((message) => message.role === "assistant")
  })
  pi.on("session_compact", () => void bridge.report("compacted"))
  pi.on("session_shutdown", () => bridge.close())

  return {
    bridge,
    dialogOpened() {
      dialogs++
      if (state === "busy") bridge.report("dialog", { detail: "any" }) // with an id, so that no tool's end closes it
    },
    dialogClosed() {
      dialogs = Math.max(0, dialogs - 1)
      if (dialogs === 0) bridge.report("answered", { detail: "any" })
    },
    turnEnded(aborted) {
      const words = lastReply?.content.filter((part) => part.type === "text").map((part) => part.text)
      const detail = { aborted: "interrupted", error: "failed" }[aborted ? "aborted" : lastReply?.stopReason]
      state = "idle"
      typed = false
      bridge.report("idle", { text: words?.join("\n"), detail })
    },
  }
}

