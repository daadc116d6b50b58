// Written by `earshot setup`, which replaces or removes this file.
// It tells earshot's other plugin which session and agent this terminal shows. They talk through the CLI's
// own events, as commands that do not exist, since that plugin may run in a server of its own.
import { randomUUID } from "node:crypto"
import { parseArgs } from "node:util"

export default {
  id: "earshot",
  async tui(api) {
    const terminal = randomUUID()
    const { values: options } = parseArgs({ args: process.argv.slice(2), strict: false, options: { agent: { type: "string" } } })
    let isLeavingHome = "fork" in options || "prompt" in options // by itself, for a session that it is making
    let shown // { session, directory, hasMessages }, without a session on the home screen
    let input // the prompt's text area
    let agent = options.agent

    // The API does not say which agent is chosen, so this reads the first label under the prompt.
    function readAgent() {
      const focused = api.renderer.currentFocusedRenderable
      if (focused?.getClipboardText) input = focused // no dialog's text area has that
      const label = input?.parent?.getChildren()[1]?.getChildren()[0]?.getChildren()[0]
      if (label?.plainText && label.plainText.trim() !== "Shell") agent = label.plainText.trim()
    }

    // It returns nothing while the session is loading, or another view such as a diff lies over it.
    function look() {
      const { name, params } = api.route.current
      if (name === "home" && api.state.ready && !isLeavingHome) return { directory: api.state.path.directory }
      let session = name === "session" && api.state.session.get(params.sessionID)
      while (session?.parentID) session = api.state.session.get(session.parentID)
      if (!session) return
      isLeavingHome = false
      return { session: session.id, directory: session.directory, hasMessages: api.state.session.messages(session.id).length > 0 }
    }

    // Each folder has its own copy of the other plugin.
    function tell(directory, fields) {
      const command = "earshot.screen " + JSON.stringify({ terminal, pid: process.pid, agent, ...fields })
      return api.client.tui.publish({ directory, body: { type: "tui.command.execute", properties: { command } } }).catch(() => {})
    }

    function report(wasAsked) {
      readAgent()
      const before = shown
      shown = look() ?? before
      if (before && before.directory !== shown.directory) tell(before.directory, { isGone: true })
      if (shown && (wasAsked || !before || before.session !== shown.session)) tell(shown.directory, { session: shown.session, hasMessages: shown.hasMessages })
    }

    api.event.on("tui.command.execute", ({ properties: { command } }) => {
      if (command === "earshot.ask") report(true)
      const [word, addressee, sessionID] = command.split(" ")
      if (word === "earshot.show" && addressee === terminal) api.route.navigate("session", { sessionID })
    })
    const timer = setInterval(report, 200)
    api.lifecycle.onDispose(() => {
      clearInterval(timer)
      return shown && tell(shown.directory, { isGone: true })
    })
  },
}
