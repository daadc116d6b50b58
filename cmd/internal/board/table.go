package board

import (
	"math"
	"strings"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/tmuxctl"
)

// The table's columns. One that is empty in every row is left out.
const (
	agentColumn = iota
	doingColumn
	waitingColumn
	cliColumn
	projectColumn
	mailColumn
	aboutColumn
)

// cells returns a row's. Where widths are given, those that have a shorter form take it, so that none ends in half a word.
func (r row) cells(p *render.Printer, widths []int, jobsAt int) []string {
	room := func(column int) int {
		if widths == nil {
			return math.MaxInt32
		}
		return widths[column]
	}
	name := p.Name(r.Name)
	if !r.Online && !r.IsStarting {
		name = p.Dim(render.Line(r.Name))
	}
	return []string{
		agentColumn:   name,
		doingColumn:   r.doing(p),
		waitingColumn: r.waiting(p, room(waitingColumn), jobsAt),
		cliColumn:     p.Dim(render.Line(r.CLI)),
		projectColumn: r.place(p, room(projectColumn)),
		mailColumn:    r.unread(),
		aboutColumn:   p.Dim(render.Line(r.About)),
	}
}

func (r row) unread() string {
	if r.Unread == 0 {
		return ""
	}
	return render.Count(r.Unread) + " unread"
}

func (r row) doing(p *render.Printer) string {
	state := render.State(r.Agent)
	if !r.LimitedUntil.After(time.Now()) {
		state = render.Join(" ", state, r.age)
	}
	switch {
	case r.isStuck():
		return p.Alert(state)
	case r.Activity == mesh.Limited:
		return p.Warn(state)
	case r.Activity == mesh.Working:
		return p.Good(state)
	}
	return p.Dim(state)
}

// waiting says what waits for the person and for the agent and, in the room that is left, what its job is.
// That starts no sooner than jobsAt, so that most jobs stand in line.
func (r row) waiting(p *render.Printer, width, jobsAt int) string {
	const leastText, mostText = 12, 64
	paused := ""
	if r.Held != "" {
		paused = "bell off"
	}
	debts, text := r.debts(p)
	facts := render.FitParts("  ", width, p.Alert(r.call), p.Warn(paused), debts)
	start := max(render.Width(facts), jobsAt) + 2
	room := width - start
	if text == "" || !strings.HasSuffix(facts, debts) || room < min(leastText, render.Width(text)) {
		return facts
	}
	return facts + strings.Repeat(" ", start-render.Width(facts)) + render.Fit(text, min(room, mostText))
}

// debts returns whom it owes an answer, and the start of its job. If it owes none, they tell of a last job that failed.
func (r row) debts(p *render.Printer) (debts, text string) {
	var askers []string
	for _, request := range r.owed {
		askers = append(askers, request.From)
	}
	switch {
	case r.overdue() > 0:
		return p.Bad(tmuxctl.MarkPending + " overdue for " + tally(askers) + " " + r.jobAges[0]), render.Compact(r.job.Text)
	case len(askers) > 0:
		return p.Warn(tmuxctl.MarkPending + " owes " + tally(askers) + " " + r.jobAges[0]), render.Compact(r.job.Text)
	case r.failure != nil:
		return p.Bad("✗ job failed " + r.jobAges[0]), render.Compact(r.failure.Text)
	}
	return "", ""
}

func (r row) place(p *render.Printer, width int) string {
	return render.FitParts(":", width, render.Line(r.Project), p.Dim(render.Line(r.Branch)))
}

// drawTable returns the titles, and a line for each row, within width columns unless that is zero.
func drawTable(p *render.Printer, rows []row, width int) (titles string, drawn []string) {
	names := []string{"AGENT", "DOING", "WAITING", "CLI", "PROJECT", "MAIL", "ABOUT"}
	widths := make([]int, len(names))
	withoutBranch := 0
	jobsAt := 0
	for _, r := range rows {
		if debts, _ := r.debts(p); render.Width(debts) <= min(width*2/7, 30) {
			jobsAt = max(jobsAt, render.Width(debts))
		}
	}
	for _, r := range rows {
		for column, cell := range r.cells(p, nil, jobsAt) {
			if cell != "" {
				widths[column] = max(widths[column], render.Width(cell), len(names[column]))
			}
		}
		withoutBranch = max(withoutBranch, render.Width(render.Line(r.Project)), len(names[projectColumn]))
	}
	if width > 0 {
		narrow(widths, withoutBranch, width)
	}
	for _, r := range rows {
		drawn = append(drawn, render.Row(r.cells(p, widths, jobsAt), widths))
	}
	return p.Dim(render.Row(names, widths)), drawn
}

// narrow takes room from the columns, step by step, until they fit. What goes is in the chosen agent's panel.
func narrow(widths []int, withoutBranch, room int) {
	whole := widths[waitingColumn]
	for _, step := range []struct {
		column, least int
		// isGradual says that any width down to the least will do.
		isGradual bool
	}{
		{aboutColumn, 24, true},
		{aboutColumn, 0, false},
		{waitingColumn, 60, true},
		{mailColumn, 0, false},
		{projectColumn, withoutBranch, false},
		{projectColumn, 0, false},
		{cliColumn, 0, false},
		{waitingColumn, 32, true},
		{agentColumn, 14, true},
		{waitingColumn, 14, true},
		{waitingColumn, 0, false},
	} {
		excess := render.TableWidth(widths) - room
		switch {
		case excess <= 0, widths[step.column] <= step.least:
		case step.isGradual:
			widths[step.column] = max(widths[step.column]-excess, step.least)
		default:
			widths[step.column] = step.least
		}
	}
	if spare := room - render.TableWidth(widths); spare > 0 && widths[waitingColumn] > 0 {
		widths[waitingColumn] = min(widths[waitingColumn]+spare, whole)
	}
}
