const server = SERVER

export default function (pi) {
  pi.on("session_start", async (_, context) => {
    const env = { ...server.env }
    if (context.mode === "tui") {
      const session = followSession(pi, context)
      pi.on("ui_prompt_start", session.dialogOpened)
      pi.on("ui_prompt_end", session.dialogClosed)
      pi.on("agent_settled", ({ aborted }) => session.turnEnded(aborted))
      Object.assign(env, await session.bridge.listen())
    }
    // The timeout, in seconds, outlasts earshot's longest wait.
    pi.registerMcpServer("earshot", { ...server, env, exposure: "direct", timeout: 300 })
  })
}
