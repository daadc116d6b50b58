package mesh

import (
	"fmt"
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

const stopWorking = "stop working on it. It needs no answer."

func withdrawnFor(recipient string) string {
	if recipient == Human {
		return "This question is withdrawn. It needs no answer."
	}
	return "This request is withdrawn: " + stopWorking
}

// withdraw closes some of an asker's requests, with a quiet notice to each who still owes one.
// It returns those that were open, one for each recipient.
func (m *Mesh) withdraw(asker string, project Project, ids []string) (withdrawn []mailbox.Request, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	inbox, err := m.mail.Inbox(asker)
	if err != nil {
		return nil, err
	}
	inbox.Close()
	for _, request := range inbox.Asked() {
		if !slices.Contains(ids, request.ID) {
			continue
		}
		notice := m.newNotice(mail.NoticeWithdrawn, asker, request.Peer, request, withdrawnFor(request.Peer))
		notice.Quiet = true
		sentErr, err := m.sendNotice(notice, project)
		if err != nil {
			return withdrawn, err
		}
		if sentErr != nil {
			return withdrawn, fmt.Errorf("%s was told, but %s is still open for you, so ack it again: %w", request.Peer, request.ID, sentErr)
		}
		withdrawn = append(withdrawn, request)
	}
	return withdrawn, nil
}

// sendNotice stores a notice as mail. sentErr says why only its sender's copy is missing.
func (m *Mesh) sendNotice(notice Message, project Project) (sentErr, err error) {
	notice.Project = project.Name
	out := &outgoing{sent: mailbox.Record{Kind: mailbox.KindSent, Message: notice}, names: []string{notice.To}, project: project}
	_, err = m.storeCopies(out)
	return out.sentErr, err
}

// Withdraw withdraws anybody's request in the person's name, and returns who still owed it. Its asker is woken
// and told, since it would wait for ever. A request from another machine is withdrawn from this machine's agents.
func (m *Mesh) Withdraw(id string) (from []string, err error) {
	entry, err := m.View().Lookup(id, 0)
	switch {
	case err != nil:
		return nil, err
	case !entry.ExpectReply:
		return nil, fault.Refuse("%s is no request, so there is nothing to withdraw: `earshot requests` lists those that are open", entry.ID)
	case len(entry.OwedBy) == 0:
		return nil, fault.Refuse("the request %s is no longer open (%s), so there is nothing to withdraw", entry.ID, entry.Request)
	case entry.From == Human:
		withdrawn, err := m.withdraw(Human, Project{}, []string{entry.ID})
		return peersOf(withdrawn), err
	}

	request := mailbox.Record{Message: entry.Message}.AsRequest("")
	for _, name := range entry.OwedBy {
		notice := m.newNotice(mail.NoticeWithdrawn, Human, name, request, "The person has withdrawn this request of "+entry.From+": "+stopWorking)
		notice.Quiet = true
		if _, err := m.sendNotice(notice, Project{}); err != nil {
			return from, err
		}
		if name == Human {
			m.report.Note("marking a withdrawn request", m.mail.MarkRead(Human, []string{entry.ID, notice.ID}))
		}
		from = append(from, name)
	}
	sentence := "The person has withdrawn your request to " + strings.Join(from, ", ") + ". No answer will come: do not ask for it again unless they say so."
	_, err = m.sendNotice(m.newNotice(mail.NoticeWithdrawn, Human, entry.From, request, sentence), Project{})
	if err != nil {
		return from, fmt.Errorf("the request is withdrawn, but %s could not be told: %w", entry.From, err)
	}
	return from, nil
}

// peersOf lists each request's peer, once.
func peersOf(requests []mailbox.Request) (names []string) {
	for _, request := range requests {
		names = append(names, request.Peer)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
