#!/bin/sh
# picture.sh FILE [COLUMNSxROWS]: photographs the demo in a real terminal, on a
# virtual display. It needs Debian's package names; `make picture` builds the demo.
set -eu
file=$(realpath "$1")
size=${2:-132x55}
cd "$(dirname "$0")/.."

if [ -z "${ON_VIRTUAL_DISPLAY-}" ]; then
	scripts/need.sh xvfb-run xvfb xauth
	scripts/need.sh xterm xterm fonts-dejavu-core fonts-noto-cjk
	scripts/need.sh import imagemagick
	ON_VIRTUAL_DISPLAY=1 exec xvfb-run -a -s '-screen 0 2600x1600x24' scripts/picture.sh "$file" "$size"
fi

LC_ALL=C.UTF-8 xterm -geometry "$size+0+0" -b 14 -bw 0 -fa 'DejaVu Sans Mono' -fd 'Noto Sans Mono CJK JP' -fs 11 \
	-bg '#14161b' -fg '#d5d9e0' -xrm '*color2: #5fd787' -xrm '*color3: #e5c07b' -xrm '*color6: #7cc4d6' \
	-e scripts/demo.sh 100ms &
terminal=$!
trap 'kill $terminal' EXIT
sleep 20 # the script takes about twelve
import -window root -trim +repage -strip "$file"
