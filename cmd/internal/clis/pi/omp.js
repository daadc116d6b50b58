export default function (pi) {
  pi.on("session_start", async (_, context) => {
    if (context.mode !== "tui" || !context.hasUI) return // a one-shot run, or a subagent
    const session = followSession(pi, context)
    const whenAsking = (action) => ({ toolName }) => void (toolName === "ask" && action())
    pi.on("tool_approval_requested", session.dialogOpened)
    pi.on("tool_approval_resolved", session.dialogClosed)
    pi.on("tool_execution_start", whenAsking(session.dialogOpened))
    pi.on("tool_execution_end", whenAsking(session.dialogClosed))
    pi.on("agent_end", ({ willContinue }) => void (willContinue || session.turnEnded()))
    pi.on("session_switch", () => void session.bridge.report("started"))
    await session.bridge.publish(process.pid)
  })
}
