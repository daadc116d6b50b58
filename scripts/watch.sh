#!/bin/sh
# watch.sh AGENT FILE: prints an agent's log, and then what is appended to it.
#
# It polls by byte offset, since file events never fire on WSL's and Docker's
# mounts, and moves that offset only past whole lines. If the log is rotated or
# restored from a backup, it goes on with the messages that it has not shown.
set -u
export LC_ALL=C # count bytes, not characters

if [ $# -ne 2 ] || [ -d "$2" ]; then
	echo "usage: watch.sh AGENT FILE, as in: watch.sh ann ~/.earshot/logs/ann.jsonl" >&2
	exit 2
fi
file=$2
export agent="$1"
exec 3>&1

# show prints the messages among the lines of its input. JSON's \u escapes stay
# spelled out, and what another writer left unescaped is removed, so that no
# text steers the terminal. Each row of text has a margin, which a header lacks.
#
# A header cannot be changed once it is printed, so that of an answer says which
# request it closes. The last line of output is the next value of $requests.
show() {
	columns=$(stty size 2>/dev/null <&3)
	tr -d '\000-\011\013-\037\177' | requests=$requests awk -v columns="${columns#* }" -v zone="$(date +%z)" '
	function field(name, value) {
		if (!match($0, "\"" name "\" *: *\"[^\"]*\"")) return ""
		value = substr($0, RSTART, RLENGTH - 1)
		sub(/^"[a-z_]*" *: *"/, "", value)
		return value
	}
	function flag(name) { return $0 ~ ("\"" name "\" *: *true") }
	function list(name, value) {
		if (!match($0, "\"" name "\" *: *[[][^]]*")) return ""
		value = substr($0, RSTART, RLENGTH)
		sub(/^[^[]*[[]/, "", value); gsub(/[", ]+/, " ", value)
		return value
	}
	function label(id, state) { return "  [request " substr(id, length(id) - 5) ": " state "]" }
	function opens(from, id, thread, names, count, i) {
		if (!flag("expect_reply")) return ""
		id = field("id"); thread = field("thread")
		count = split(kind == "sent" ? list("asked") : ENVIRON["agent"], names, " ")
		for (i = 1; i <= count; i++) owed[++last] = id "," (thread == "" ? id : thread) "," from "," names[i]
		return label(id, "open")
	}
	function closes(from, notice, parent, thread, receivers, answers, labels, i, q) {
		parent = field("reply_to")
		if (parent == "") return ""
		thread = field("thread")
		receivers = kind == "sent" ? list("recipients") : " " ENVIRON["agent"] " "
		answers = notice == "" && !flag("quiet") && !flag("one_shot") && !flag("expect_reply") && index(text, "[earshot]") != 1
		for (i = 1; i <= last; i++) {
			if (split(owed[i], q, ",") != 4) continue # id, thread, asker, recipient
			if (notice == "withdrawn" && parent == q[1] && from == q[3] && index(receivers, " " q[4] " "))
				labels = labels label(q[1], "withdrawn")
			else if (answers && from == q[4] && index(receivers, " " q[3] " ") &&
				(parent == q[1] || thread == q[2] && (q[1] == q[2] || parent "" > q[1] "")))
				labels = labels label(q[1], "answered")
			else continue
			owed[i] = ""
		}
		return labels
	}
	function plain(text) {
		gsub(/\\t/, "    ", text); gsub(/\\\//, "/", text); gsub(/\002/, "\"", text); gsub(/\001/, "\\", text)
		return text
	}
	function minutes(hhmm) { return substr(hhmm, 1, 2) * 60 + substr(hhmm, length(hhmm) - 1) }
	function clock(time, m) {
		if (time !~ /Z$/) return substr(time, 12, 5)
		m = (1440 + minutes(substr(time, 12, 5)) + (zone ~ /^-/ ? -1 : 1) * minutes(substr(zone, 2))) % 1440
		return sprintf("%02d:%02d", m / 60, m % 60)
	}
	function wrap(text, room, at, row, size) {
		size = length(text)
		for (at = 1; room > 4 && size - at >= room; at += length(row)) {
			row = substr(text, at, room + 1)
			if (!sub(/ [^ ]*$/, " ", row)) sub(/[^\200-\277][\200-\277]*$/, "", row) # whole characters
			if (row == "") row = substr(text, at, room)
			print margin row
		}
		print margin substr(text, at)
	}
	BEGIN { last = split(ENVIRON["requests"], owed, " ") }
	END { # what is kept must fit in a variable of the environment
		for (i = last; i >= 1 && kept < 200; i--) if (owed[i] != "" && length(owed[i]) < 400) { still = owed[i] " " still; kept++ }
		print still "."
	}
	/[}] *$/ {
		gsub(/\302[\200-\237]|\330\234|\342\200[\216\217\250-\256]|\342\201[\246-\251]/, "?")
		gsub(/\\\\/, "\001"); gsub(/\\"/, "\002")
		kind = field("kind"); to = field("to"); text = field("text")
		if (kind == "ping") { to = "changes " field("tag"); text = field("summary") }
		else if (kind != "received" && kind != "sent") next
		# Mail to oneself is in the log twice.
		if (kind == "sent" && match($0, /"recipients" *: *[[][^]]*/) &&
			index(substr($0, RSTART + 12, RLENGTH - 12), "\"" ENVIRON["agent"] "\"")) next
		if (text == "") next
		from = field("from"); notice = field("notice")
		margin = notice == "" ? "  | " : "  ! "
		speaker = notice == "" ? from : "[earshot] notice (" notice ") about " from
		header = plain(clock(field("time")) " " speaker " -> " to closes(from, notice) opens(from))
		print (columns && ENVIRON["NO_COLOR"] == "" ? "\033[1m" header "\033[0m" : header)
		rows = split(text, lines, /\\r\\n|\\[nr]/)
		for (i = 1; i <= rows; i++) wrap(plain(lines[i]), columns - 5)
	}'
}

newline='
'
zero=$(printf '\001') # stands for NUL, which no variable holds
backlog=1048576

# known lists the messages that were read, each as its id and its line's length.
known=
# shellcheck disable=SC2016 # this is awk's $0
key='(match($0, /"id" *: *"[^"]*"/) ? substr($0, RSTART, RLENGTH) length($0) : "")'

# requests lists the last 200 that are open.
requests=

# redacted is the last line that said that a text was overwritten.
redacted=

# take shows whole lines, less those that an earlier log had too.
take() {
	redaction=$(printf '%s\n' "$1" | awk '/^[{]"kind" *: *"redacted"/ { line = $0 } END { print line }')
	if [ -n "$known" ] && [ -n "${EARSHOT_PANE-}" ] && [ "${redaction:-$redacted}" != "$redacted" ]; then
		printf '\033[H\033[2J\033[3J' # a pane's screen and scrollback are ours to clear
		exec sh "$0" "$agent" "$file"
	fi
	redacted=${redaction:-$redacted}
	shown=$(printf '%s\n' "${earlier:-}" "$1" |
		awk 'NR == 1 { n = split($0, keys, "\t"); for (i = 1; i <= n; i++) if (keys[i] != "") old[keys[i]]; next }
		!('"$key"' in old)' | show) || exit
	printf '%s\n' "$shown" | sed '$d' || exit
	requests=$(printf '%s\n' "$shown" | tail -n 1 | sed 's/[.]$//')
	known=$known$(printf '%s\n' "$1" | awk '{ printf "%s\t", '"$key"' }')
}

# rest prints its input from the start of the last line that was read, and then a dot.
# While that line is still there, so is the log that it came from.
rest() { tail -c "+$((offset - ${#last} + 1))" | tr '\000' "$zero" && echo .; }

# refuse_link ends the script if a writer to the folder has put something else in the log's place.
refuse_link() {
	if [ -h "$file" ] || [ -h "${file%/*}" ] || { [ -e "$file" ] && [ ! -f "$file" ]; }; then
		echo "watch.sh: $file or its folder is a link, or no regular file: remove that" >&2
		exit 1
	fi
}

# refuse_hard_link costs a process, so it is called only for a log that has changed.
refuse_hard_link() {
	if [ -n "$(find "$file" -links +1 2>/dev/null)" ]; then
		echo "watch.sh: $file is a hard link: put a copy in its place" >&2
		exit 1
	fi
}

# begin opens the log, near its end if it is large. Descriptor 4 stays with this file if it is renamed.
begin() {
	until [ -e "$file" ]; do sleep 1; done
	refuse_link
	size=$(wc -c <"$file") || exit
	exec 4<"$file"
	offset=0
	last=
	seen=
	doubted=
	earlier=$known
	if [ $((size)) -gt $backlog ]; then
		offset=$((size - backlog))
		offset=$((offset + $(tail -c "+$((offset + 1))" "$file" 2>/dev/null | head -n 1 | wc -c)))
		echo "(earshot history shows what came before)"
	fi
}

# advance takes the whole lines of $news that follow $last, and fails if $last is not there.
advance() {
	case $news in "$last"*) ;; *) return 1 ;; esac
	lines=$(printf %s "$news" | tail -c "+$((${#last} + 1))")
	case $lines in *"$newline"*) ;; *) return 0 ;; esac
	lines=${lines%"$newline"*}
	take "$lines"
	offset=$((offset + ${#lines} + 1))
	last=$(printf '%s\n' "$lines" | tail -n 1)$newline
}

begin
while :; do
	refuse_link
	# The inode, size and time. Opening the file makes a mount forget what it has cached.
	# shellcheck disable=SC2094,SC2217
	stamp=$({ ls -Lin -- "$file" <"$file"; } 2>/dev/null)
	if [ "$stamp" != "$seen" ]; then
		news=$({ rest <"$file"; } 2>/dev/null)
		refuse_link
		refuse_hard_link
		# Zeros are a mount's stale page, unless a second read has them too.
		case $news in *"$zero"*) [ "$doubted" ] || { doubted=yes && continue; } ;; esac
		inode=$(printf %s "$stamp" | awk '{ print $1; exit }')
		if [ -z "$seen" ] || [ "$inode" = "$opened" ] && advance; then
			seen=$stamp opened=$inode doubted=
		else
			news=$(rest <&4) # the old file's last lines
			advance
			begin
		fi
	fi
	sleep 0.2 2>/dev/null || sleep 1
done
