package mailbox

import (
	"errors"
	"iter"

	"earshot/logs"
)

// errNeedless keeps a notice from being written.
var errNeedless = errors.New("the notice is not needed")

// AppendNotice adds a notice about a request to its asker's log, unless that log
// has one of the same kind, or the answer. So each comes once, whichever process
// writes it. The request's Peer is ignored: the recipient is the notice's From.
func (s *Store) AppendNotice(asker string, request Request, notice Message) error {
	// isSettled reads backward, and can stop at the request itself.
	isSettled := func(lines iter.Seq[logs.Line]) bool {
		for r := range Parsed(lines, ParseRecord) {
			switch {
			case r.ID == request.ID:
				return false
			case r.Kind == KindSent && request.IsWithdrawnBy(r.Message):
				return true
			case r.Kind == KindSent || r.From != notice.From:
			case request.IsAnsweredBy(r.Message), r.ReplyTo == request.ID && r.Notice == notice.Notice:
				return true
			}
		}
		return false
	}
	inThread := logs.Containing(request.Thread)

	// Most of the search is done before the lock is taken.
	log, err := s.Open(asker)
	if err != nil {
		return err
	}
	searched := log.End()
	settled := isSettled(log.Backward(0, searched, inThread))
	log.Close()
	if err := log.Err(); err != nil || settled {
		return err
	}
	err = s.Append(asker, func(log *Log) ([]byte, error) {
		if isSettled(log.Backward(searched, log.Size(), inThread)) {
			return nil, errNeedless
		}
		return logs.Encode(Record{Kind: KindReceived, Message: notice}), log.Err()
	})
	if errors.Is(err, errNeedless) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.Sync(asker)
}
