package view

import (
	"strings"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// Gist returns a message's text for a person. Of a notice, that leaves out the fixed words that are meant for a model.
func Gist(m mail.Message) string {
	if m.Notice == "" {
		return m.Text
	}
	sentence, lastWords, hasLastWords := strings.Cut(m.Text, mailbox.LastWordsHeading)
	sentence = strings.TrimPrefix(sentence, mailbox.NoticePrefix+" ")
	sentence, _, _ = strings.Cut(sentence, " The request stays open")
	if hasLastWords {
		return sentence + " Its last words:\n" + lastWords
	}
	return sentence
}
