// Terminals knows what each terminal shows, from the plugin that runs in it. `opencode serve` can have several, or none.
class Terminals {
  #client
  #onChange
  #reports = new Map() // by terminal, in the order of their last change

  // onChange gets a terminal's report before and after. Either can be missing.
  constructor(client, onChange) {
    this.#client = client
    this.#onChange = onChange
  }

  // A report is { terminal, pid, agent, session, hasMessages }, without a session on the home screen.
  get reports() {
    return [...this.#reports.values()]
  }

  shows(session) {
    return this.reports.some((report) => report.session === session)
  }

  hear(command) {
    if (!command.startsWith("earshot.screen ")) return
    const report = JSON.parse(command.slice("earshot.screen ".length))
    const before = this.#reports.get(report.terminal)
    if (report.isGone) return this.#drop(before)
    if (before && before.session === report.session) return void Object.assign(before, report, { unanswered: 0 })
    this.#reports.delete(report.terminal)
    this.#reports.set(report.terminal, { ...report, unanswered: 0 })
    this.#onChange(before, report)
  }

  // It has the terminals report. One that is killed does not say so, and is dropped after ten times.
  ask() {
    for (const report of this.reports) {
      if (report.unanswered++ >= 10 && report.pid !== process.pid) this.#drop(report)
    }
    return this.#tell("earshot.ask")
  }

  // It resolves to the reports of the terminals that answer now.
  async fresh() {
    await this.ask()
    const hasAnswered = (report) => report.unanswered === 0
    for (let tries = 0; !this.reports.every(hasAnswered) && tries < 50; tries++) await new Promise((resolve) => setTimeout(resolve, 20))
    return this.reports.filter(hasAnswered)
  }

  // It resolves to whether the terminal has turned to the session.
  async show({ terminal }, session) {
    await this.#tell(`earshot.show ${terminal} ${session}`)
    for (let tries = 0; !this.shows(session) && tries < 500; tries++) await new Promise((resolve) => setTimeout(resolve, 20))
    return this.shows(session)
  }

  #drop(report) {
    if (this.#reports.delete(report?.terminal)) this.#onChange(report, undefined)
  }

  #tell(command) {
    return this.#client.tui.publish({ body: { type: "tui.command.execute", properties: { command } } })
  }
}

