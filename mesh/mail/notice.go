// Package mail has the plain types that all of earshot's layers share.
package mail

// The values of Message.Notice. All but the last tell an asker that no answer can
// be expected. Each comes at most once for a request, and leaves it open.
const (
	// NoticeIdle says that the recipient ended its turn without answering, although it was reminded or rung.
	NoticeIdle = "idle"
	// NoticeBlocked says that it has been on a dialog for 30 s.
	NoticeBlocked = "blocked"
	// NoticeLimited says that a usage or rate limit has stopped its turn.
	NoticeLimited = "limited"
	// NoticeLeft says that its session quit, died or was renamed 15 s ago, and nobody has taken the name.
	NoticeLeft = "left"
	// NoticeUnreached says that for 60 s it could be neither woken nor reminded.
	NoticeUnreached = "unreached"
	// NoticeOverdue says that its due time has passed or, without one, that the recipient has been silent for an hour.
	NoticeOverdue = "overdue"
	// NoticeWithdrawn tells a recipient that the asker or the person has withdrawn the request. If the person did, the asker gets one too.
	NoticeWithdrawn = "withdrawn"
)

// IsAskersNotice tells the kinds that an asker's own machine writes in the recipient's name. They never cross a link.
func IsAskersNotice(kind string) bool {
	return kind == NoticeLeft || kind == NoticeUnreached || kind == NoticeOverdue
}
