package mailbox

import (
	"slices"

	"earshot/logs"
	"earshot/mesh/mail"
)

// AppendNotice adds a notice about a request to its asker's log, unless that log
// has one of the same kind, or the answer. So each comes once, whichever process
// writes it. The request's Peer is ignored: the recipient is the notice's From.
// After a redaction it takes the last words out of the notice.
func (s *Store) AppendNotice(asker string, request Request, notice *mail.Message) (written bool, err error) {
	asked := request
	asked.Peer = notice.From
	settles := func(r Record) bool {
		isSame := r.Kind == KindReceived && r.From == notice.From && r.ReplyTo == request.ID && r.Notice == notice.Notice
		return isSame || asked.closesAsked(r)
	}
	// isSettled reads backward, and can stop at the request itself.
	isSettled := func(log *Log, from, to int64) bool {
		for r := range Parsed(log.Backward(from, to, logs.Containing(request.Thread)), ParseRecord) {
			if r.ID == request.ID {
				return slices.ContainsFunc(slices.Collect(Parsed(r.linesWhileSending(log), ParseRecord)), settles)
			}
			if settles(r) {
				return true
			}
		}
		return false
	}

	// Most of the search is done before the lock is taken.
	log, err := s.Open(asker)
	if err != nil {
		return false, err
	}
	searched := log.End()
	settled := isSettled(log, 0, searched)
	log.Close()
	if err := log.Err(); err != nil || settled {
		return false, err
	}
	err = s.Append(asker, func(log *Log) ([]byte, error) {
		settled = isSettled(log, searched, log.Size())
		if settled {
			return nil, nil
		}
		*notice = s.Redactions().cleanNotice(*notice, request)
		return logs.Encode(Record{Kind: KindReceived, Message: *notice}), log.Err()
	})
	if err != nil || settled {
		return false, err
	}
	return true, s.Sync(asker)
}
