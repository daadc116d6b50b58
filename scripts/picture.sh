#!/bin/sh
# picture.sh FILE [COLUMNSxROWS]: photographs the demo's board and panes in real terminals,
# on a virtual display. It needs Debian's package names; `make picture` builds the demo.
set -eu
file=$(realpath "$1")
size=${2:-132x43}
cd "$(dirname "$0")/.."

if [ -z "${ON_VIRTUAL_DISPLAY-}" ]; then
	scripts/need.sh xvfb-run xvfb xauth
	scripts/need.sh xterm xterm fonts-dejavu-core fonts-noto-cjk
	scripts/need.sh import imagemagick
	ON_VIRTUAL_DISPLAY=1 exec xvfb-run -a -s '-screen 0 2600x1600x24' scripts/picture.sh "$file" "$size"
fi

# terminal GEOMETRY COMMAND...
terminal() {
	geometry=$1
	shift
	LC_ALL=C.UTF-8 xterm -geometry "$geometry" -b 14 -bw 0 -fa 'DejaVu Sans Mono' -fd 'Noto Sans Mono CJK JP' -fs 11 \
		-bg '#14161b' -fg '#d5d9e0' -xrm '*color1: #ff6b6b' -xrm '*color2: #5fd787' -xrm '*color3: #e5c07b' -xrm '*color6: #7cc4d6' -e "$@" &
	terminals="$terminals $!"
}

terminals=
DEMO_TMP=$(mktemp -d /tmp/es.XXXXXX)
export DEMO_TMP
trap 'tmux -S "$DEMO_TMP"/*/tmux.sock kill-server || kill $terminals || true; wait; rm -rf "$DEMO_TMP"' EXIT
terminal "$size+0+410" scripts/demo.sh 100ms
sleep 50 # the script takes about thirteen, and a dialog counts after thirty more
world=$(echo "$DEMO_TMP"/*)
# The board runs in a session of the demo's server, so that a key can be sent to it.
tmux -S "$world/tmux.sock" new-session -d -s viewer -e EARSHOT_DIR="$world/mesh" "$PWD/bin/earshot" board \; set-option -t viewer: status off
terminal "${size%x*}x20+0+0" env -i TERM=xterm-256color LC_ALL=C.UTF-8 "$(command -v tmux)" -S "$world/tmux.sock" attach -t viewer
sleep 2
tmux -S "$world/tmux.sock" send-keys -t viewer: Enter
sleep 1
import -window root -trim +repage -strip "$file"
