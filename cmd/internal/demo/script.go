package main

import "earshot/mesh"

// A line is one message of the script, or if it is to mesh.Changes, a change ping.
type line struct {
	from, to, text string
	request        bool
	// afterNotice makes the speaker wait for a notice about the one whom it addresses.
	afterNotice bool
	// command is what the speaker needs the person's leave for, before it can say its text.
	command string
	// hook, instead of all that, is an event that the speaker's CLI reports.
	hook string
}

var cast = []string{"planner", "backend", "frontend", "tester", silentWorker}

const (
	// silentWorker writes releaseNote to its own terminal when it is asked.
	silentWorker = "docs"
	releaseNote  = "Large order lists now load at once.\n注文が多いショップでも、一覧がすぐに表示されるようになりました。"
)

var script = []line{
	// This comes first, since the reminder takes ten seconds.
	{from: "planner", to: silentWorker, request: true, text: "We are speeding up the order list. Please draft a release note, in English and Japanese."},
	{from: "planner", to: "backend", text: "`GET /orders` times out for shops with more than 50,000 orders. Can you page it?"},
	{from: "backend", to: "planner", text: "Yes. I'll use a cursor, since offsets skip rows while new orders arrive."},
	{from: "backend", to: mesh.Changes, text: "[API_UPDATED] GET /orders now pages: pass `cursor`, and read `next_cursor` from the answer."},
	{from: "frontend", to: "backend", request: true, text: "Saw the ping. How do I know that I've reached the last page?"},
	{from: "backend", to: "frontend", text: "The cursor is empty:\n```js\ndo {\n  page = await orders({ cursor })\n} while ((cursor = page.next_cursor))\n```"},
	{from: "frontend", to: "tester", text: "The order list scrolls without end now. Please try to break it."},
	{from: "tester", to: "backend", text: "Two orders made in the same millisecond, on a page's edge: one is lost.\n```\n--- FAIL: TestPaging/ties: got 199 of 200\n```"},
	{from: "backend", to: mesh.Changes, text: "[DB_MIGRATION] 0042 adds an index on (created_at, id). Run `make migrate`."},
	{from: "backend", to: "tester", text: "Good catch. The cursor now holds `(created_at, id)`. Again?"},
	{from: "tester", to: "planner", text: "All green:\n- 200 of 200 orders, ties included\n- the slowest page takes 38 ms"},
	{from: "planner", to: silentWorker, afterNotice: true, text: "Your draft stayed in your own terminal, says earshot. Please send it."},
	{from: silentWorker, to: "planner", text: "Sorry! " + releaseNote},
	{from: "planner", to: "*", text: "Merged. Thanks, all."},

	// It ends as a morning might begin: two work, one is on a dialog, and one has a question.
	{from: "planner", to: "backend", request: true, text: "Next: page `GET /invoices` in the same way."},
	{from: "planner", to: "frontend", request: true, text: "Next: let the invoice list scroll, too."},
	{from: "planner", to: "tester", request: true, text: "Next: run the load test against staging."},
	{from: "backend", hook: turnBegins},
	{from: "frontend", hook: turnBegins},
	{from: "tester", hook: turnBegins},
	{from: "tester", to: "planner", command: "k6 run --vus 200 --duration 5m load/orders.js", text: "Staging holds: with 200 users, the slowest page takes 41 ms."},
	{from: "planner", to: mesh.Human, request: true, text: "Paging for orders is merged. Deploy it today, or wait for the invoices?"},
	{from: "planner", hook: turnEnds},
}
