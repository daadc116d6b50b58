package mailbox

import (
	"iter"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
)

// StartOfPeriod returns an offset beyond which lie all messages from a time on. It reads little more than those.
func (log *Log) StartOfPeriod(since time.Time) int64 {
	// Older messages lie among newer ones: a few where senders raced, and a whole backlog where a link was down.
	const mostLocal, mostRemote = 16, MaxCount
	start := log.Size()
	local, remote := 0, 0
	for line := range log.Backward(0, log.Size(), messageLines) {
		id, _ := QuickID(line)
		when, from := ident.TimeOf(string(id)), ""
		if when.Before(since) {
			r, ok := ParseRecord(line)
			if !ok {
				continue
			}
			when, from = r.Time, r.From
		}
		switch {
		case !when.Before(since):
			start = line.Start
			local, remote = 0, 0
		case ident.IsRemote(from):
			remote++
		default:
			local++
		}
		if local == mostLocal || remote == mostRemote {
			break
		}
	}
	return start
}

// Around returns the part of the log in which an id has its place, unless a clock has jumped.
func (log *Log) Around(id string) (from, to int64) {
	from, to = placeOf(log, id)
	for line := range log.Forward(from, to, nil) {
		to = max(to, line.End) // a long line reaches beyond it
	}
	return from, to
}

// RepliesSince yields the replies that the log has received from a time on.
func (log *Log) RepliesSince(since time.Time) iter.Seq[Record] {
	return receivedAmong(log.Forward(log.StartOfPeriod(since), log.Size(), replyLines), func(r Record) bool {
		return r.ReplyTo != "" && !r.Time.Before(since)
	})
}

// RequestsBetween yields the requests that the log received in a period, which it finds by bisection.
func (log *Log) RequestsBetween(first, last time.Time) iter.Seq[Record] {
	from, _ := placeOf(log, ident.FirstIDAt(first))
	_, to := placeOf(log, ident.FirstIDAt(last))
	return receivedAmong(log.Forward(from, to, requestLines), func(r Record) bool {
		return r.ExpectReply && !r.Time.Before(first) && !r.Time.After(last)
	})
}

func receivedAmong(lines iter.Seq[logs.Line], isWanted func(Record) bool) iter.Seq[Record] {
	return Parsed(lines, func(line logs.Line) (Record, bool) {
		r, ok := ParseReceived(line)
		return r, ok && isWanted(r)
	})
}
