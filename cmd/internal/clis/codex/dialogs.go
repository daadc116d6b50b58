package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/internal/clock"
)

// A waiting hook would hide Codex's dialog. But the daemon sends the request behind a dialog to each
// client that subscribes to its thread, and the first reply wins. A subscriber keeps the thread
// loaded, so a server subscribes only once the person looks, and only until the dialogs are over.

// subscriptions has the last one to each thread.
var subscriptions = struct {
	sync.Mutex
	of map[string]*subscription
}{of: map[string]*subscription{}}

// dialogsOf lists the dialogs of a session and of its subagents. Its subscriptions end with open.
func dialogsOf(open context.Context, root string) func(context.Context) ([]control.Open, error) {
	return func(ctx context.Context) (dialogs []control.Open, err error) {
		var threads []threadInfo
		err = withDaemon(ctx, configDir(), func(daemon *daemonClient) (err error) {
			threads, err = daemon.loadedThreads(ctx)
			return err
		})
		slices.SortFunc(threads, func(a, b threadInfo) int { return cmp.Compare(a.ID, b.ID) })
		for _, thread := range threads {
			if (thread.ID == root || thread.Root == root) && thread.Status.isAsking() {
				dialogs = append(dialogs, subscriptionTo(open, thread).dialogs(ctx)...)
			}
		}
		return dialogs, err
	}
}

// A subscription follows one thread for as long as that asks something.
type subscription struct {
	thread threadInfo
	// live ends with the subscription, and ready also once it has a request to show.
	live, ready context.Context
	setReady    func()

	mu       sync.Mutex
	conn     *websocket.Conn
	requests []*request
	// patches has the changes of each patch of the turn, by the id of its item.
	patches map[string][]fileChange
}

func subscriptionTo(open context.Context, thread threadInfo) *subscription {
	subscriptions.Lock()
	defer subscriptions.Unlock()
	if s := subscriptions.of[thread.ID]; s != nil {
		return s
	}
	live, end := context.WithCancel(open)
	s := &subscription{thread: thread, live: live, patches: map[string][]fileChange{}}
	s.ready, s.setReady = context.WithCancel(live)
	subscriptions.of[thread.ID] = s
	go func() {
		defer end()
		_ = withDaemon(open, configDir(), s.follow) // the next look subscribes again
		subscriptions.Lock()
		defer subscriptions.Unlock()
		delete(subscriptions.of, thread.ID)
	}()
	return s
}

// resume subscribes, after which the daemon repeats the open requests.
func (s *subscription) resume(daemon *daemonClient, withLastTurn bool) error {
	type page struct {
		Limit     int    `json:"limit"`
		ItemsView string `json:"itemsView"`
	}
	params := struct {
		Thread       string `json:"threadId"`
		ExcludeTurns bool   `json:"excludeTurns"`
		Page         *page  `json:"initialTurnsPage,omitempty"`
	}{Thread: s.thread.ID, ExcludeTurns: true}
	if withLastTurn { // the only place in which a late subscriber finds a patch
		params.Page = &page{Limit: 1, ItemsView: "full"}
		daemon.conn.SetReadLimit(64 << 20)
	}
	if err := announceVisit(s.thread.ID); err != nil {
		return err
	}
	return daemon.send(s.live, "thread/resume", params)
}

// threadNews has the fields of the notifications and the response that a subscription reads.
type threadNews struct {
	ThreadID, ItemID string
	RequestID        json.RawMessage
	Status           threadStatus
	Item             threadItem
	Thread           threadInfo
	InitialTurnsPage struct {
		Data []struct{ Items []threadItem }
	}
}

type threadItem struct {
	ID      string
	Changes []fileChange
}

func (s *subscription) follow(daemon *daemonClient) error {
	s.mu.Lock()
	s.conn = daemon.conn
	s.mu.Unlock()
	err := s.resume(daemon, false)
	for hasAskedForTurn := false; err == nil; {
		var message daemonMessage
		message, err = daemon.next(s.live)
		if err != nil || !s.take(message) {
			break
		}
		if s.lacksPatch() && !hasAskedForTurn {
			hasAskedForTurn = true
			err = s.resume(daemon, true)
		} else if message.Method != "" && message.ID != nil && !s.lacksPatch() {
			s.setReady()
		}
	}
	return err
}

// take notes a message, and reports whether the thread still asks something.
func (s *subscription) take(message daemonMessage) (isAsking bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var news threadNews
	_ = json.Unmarshal(message.Params, &news) // other methods have other fields
	_ = json.Unmarshal(message.Result, &news)
	isRequest := func(id json.RawMessage) func(*request) bool {
		return func(r *request) bool { return string(r.id) == string(id) }
	}
	switch {
	case message.Error != nil:
		return false
	case message.Method == "":
		for _, turn := range news.InitialTurnsPage.Data {
			s.notePatches(turn.Items...)
		}
		return news.Thread.Status.isAsking()
	case news.ThreadID != s.thread.ID:
	case message.ID != nil && !slices.ContainsFunc(s.requests, isRequest(message.ID)):
		s.requests = append(s.requests, &request{id: message.ID, method: message.Method, params: message.Params, item: news.ItemID})
	case message.Method == "item/started":
		s.notePatches(news.Item)
	case message.Method == "serverRequest/resolved":
		s.requests = slices.DeleteFunc(s.requests, isRequest(news.RequestID))
	case message.Method == "turn/completed", message.Method == "thread/status/changed" && !news.Status.isAsking():
		s.requests = nil
		return false
	}
	return true
}

func (s *subscription) notePatches(items ...threadItem) {
	for _, item := range items {
		if len(item.Changes) > 0 {
			s.patches[item.ID] = item.Changes
		}
	}
}

func (s *subscription) lacksPatch() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.requests, func(r *request) bool { return r.method == patchRequest && s.patches[r.item] == nil })
}

func (s *subscription) dialogs(ctx context.Context) (open []control.Open) {
	select {
	case <-s.ready.Done():
	case <-ctx.Done():
	case <-time.After(2 * time.Second):
		s.setReady()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		dialog, isDialog := r.describe(s.thread, s.patches[r.item])
		if isDialog {
			answer := func(ctx context.Context, answer control.Answer) error { return s.answer(ctx, r, dialog, answer) }
			open = append(open, control.Open{Dialog: dialog, Key: s.thread.ID + " " + r.item + " " + string(r.id), Answer: answer})
		}
	}
	return open
}

func (s *subscription) isOpen(r *request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.requests, r)
}

func (s *subscription) answer(ctx context.Context, r *request, dialog control.Dialog, answer control.Answer) error {
	var reasonErr error
	if answer.Decision == control.Refuse && strings.TrimSpace(answer.Reason) != "" && s.isOpen(r) {
		reasonErr = s.steer(ctx, r, answer.Message())
	}
	if !s.isOpen(r) { // the daemon would ignore the reply without a word
		return control.ErrGone
	}
	reply := fmt.Appendf(nil, `{"id":%s,"result":%s}`, r.id, cli.JSONText(r.result(dialog, answer)))
	if err := s.conn.Write(ctx, websocket.MessageText, reply); err != nil {
		return fmt.Errorf("the daemon of Codex did not take the answer: %w", err)
	}
	for ; s.isOpen(r); clock.Sleep(ctx, 10*time.Millisecond) {
		if ctx.Err() != nil || s.live.Err() != nil && s.isOpen(r) {
			return context.DeadlineExceeded
		}
	}
	if reasonErr != nil {
		return errors.New("it is refused, but Codex did not take the reason")
	}
	return nil
}

// steer gives the model the person's words along with the refusal, which has no place for any.
func (s *subscription) steer(ctx context.Context, r *request, text string) error {
	type input struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	var asked struct{ TurnID string }
	_ = json.Unmarshal(r.params, &asked) // without a turn, the daemon refuses
	params := struct {
		Thread string  `json:"threadId"`
		Turn   string  `json:"expectedTurnId"`
		Input  []input `json:"input"`
	}{Thread: s.thread.ID, Turn: asked.TurnID, Input: []input{{Type: "text", Text: text}}}
	return ownDaemon.call(ctx, "turn/steer", params, nil)
}
