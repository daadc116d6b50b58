#!/bin/sh
# demo.sh [PACE]: a scripted team hands a job around through real `earshot mcp`
# processes, in a throwaway folder and tmux server. One worker stays silent, and
# after a reminder the lead hears of it. At the end one has a question and one is on a dialog.
# With a terminal it attaches, and the viewer answers. Without one it prints the panes, allows
# the dialog on a board, and prints that before and after. `make demo` builds what it needs.
set -eu
cd "$(dirname "$0")/.."

bin=${DEMO_BIN:-$PWD/bin}
world=$(mktemp -d "${DEMO_TMP:-/tmp}/earshot-demo.XXXXXX") # $TMPDIR can be too long for a socket's path
socket=$world/tmux.sock
team=

finish() {
	[ -z "$team" ] || { kill "$team" && wait "$team"; } 2>/dev/null || true
	tmux -S "$socket" kill-server 2>/dev/null || true
	rm -rf "$world"
}
trap finish EXIT
trap 'exit 130' INT TERM HUP PIPE

# await COMMAND...: waits until it succeeds, for at most a minute and only while the team lives.
await() {
	tries=0
	until "$@" >/dev/null 2>&1; do
		tries=$((tries + 1))
		if [ $tries -gt 600 ] || ! kill -0 "$team" 2>/dev/null; then
			echo "The demo failed while waiting for: $*" >&2
			cat "$world/output" >&2
			exit 1
		fi
		sleep 0.1
	done
}

panes() {
	for pane in $(tmux -S "$socket" list-panes -s -t earshot -f '#{@earshot-tiled}' -F '#{pane_id}'); do
		tmux -u -S "$socket" display-message -p -t "$pane" '──── #{pane_title} ────'
		tmux -u -S "$socket" capture-pane -p -S - -t "$pane" | grep -v '↑$' | cat -s # less the header repeated at the screen's top
	done
}

# settled keeps the panes' text once each has its last message, and none is in the middle of being drawn.
settled() {
	earlier=$shown
	shown=$(panes)
	[ "$shown" = "$earlier" ] && shows 5 'Merged. Thanks' && shows 6 'Next: ' && shows 2 'planner → human' && shows 1 DB_MIGRATION
}
shows() { [ "$(printf '%s\n' "$shown" | grep -c "$2")" -eq "$1" ]; }
shown=

board() { tmux -u -S "$socket" capture-pane -p -t viewer: | cat -s; }
board_has() { board | grep -q "$1"; }

if [ -t 0 ] && [ -t 1 ]; then pace=${1:-1500ms}; else pace=; fi
echo "The agents in this demo are scripted MCP clients, not models. All else is the real thing."
mkdir -p "$world/bin" "$world/shop/.git"
echo 'ref: refs/heads/paging' >"$world/shop/.git/HEAD"
ln -s "$(command -v tmux)" "$world/bin/tmux"
cd "$world/shop"
env -i PATH="$world/bin" HOME="$world" TZ="${TZ-:/etc/localtime}" NO_COLOR="${NO_COLOR-}" \
	EARSHOT_DIR="$world/mesh" EARSHOT_TMUX_SOCKET="$socket" \
	"$bin/demo" -earshot "$bin/earshot" -pace "${pace:-0s}" >"$world/output" 2>&1 </dev/null &
team=$!

if [ -n "$pace" ]; then
	await tmux -S "$socket" has-session -t earshot
	tmux -S "$socket" set-option -t earshot status-right '#[dim] scripted demo · #{prefix} d ends it '
	{
		until grep -q 'has ended' "$world/output"; do sleep 1; kill -0 "$team" || exit; done
		tmux -S "$socket" set-option -t earshot status-right '#[bold] Try Tab, Enter, y #[nobold dim]· #{prefix} d ends '
	} >/dev/null 2>&1 &
	TMUX='' tmux -u -S "$socket" attach -t earshot
else
	await grep -q 'has ended' "$world/output"
	await settled
	printf '%s\n\n' "$shown"
	tmux -S "$socket" new-session -d -s viewer -x 100 -y 24 -e EARSHOT_DIR="$world/mesh" \
		"$(command -v env)" TMUX_PANE= "$bin/earshot" board # which would show nothing in a pane that nobody sees
	await board_has 'wants to run'
	tmux -S "$socket" send-keys -t viewer: Enter
	await board_has 'y allow once'
	printf '──── board ────\n%s\n\n' "$(board)"
	sleep 1 # a key counts only once the dialog has been on screen for a moment
	tmux -S "$socket" send-keys -t viewer: y
	await board_has '2 owed'
	await board_has 'Allowed'
	printf '──── board, after y ────\n%s\n' "$(board)"
fi
