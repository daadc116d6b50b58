package alert

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"earshot/mesh"
)

// A topic's name is its password, and errors are kept in earshot's folder. So those in this file name only the host.

func topicOf(t Target) (*url.URL, error) {
	topic, err := url.Parse(string(t))
	if err != nil || topic.Host == "" || strings.Trim(topic.Path, "/") == "" {
		return nil, errors.New("the URL in notify names no ntfy topic: write it as in https://ntfy.sh/YOUR-TOPIC")
	}
	if strings.EqualFold(strings.Trim(topic.Path, "/"), "YOUR-TOPIC") {
		return nil, errors.New("notify still has the example's topic, which anyone can read: put a name that nobody can guess in the place of YOUR-TOPIC")
	}
	return topic, nil
}

// pace keeps plain mail well within the 250 messages a day that ntfy.sh allows.
func (t Target) pace() mesh.AlertPace {
	topic, err := topicOf(t)
	if err != nil || !strings.EqualFold(strings.TrimSuffix(topic.Hostname(), "."), "ntfy.sh") {
		return mesh.AlertPace{}
	}
	return mesh.AlertPace{PlainEvery: 15 * time.Minute}
}

// publish leaves out the dialog, which may hold a secret and is not for a third party's server.
func publish(ctx context.Context, t Target, alert told) error {
	topic, err := topicOf(t)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, topic.String(), strings.NewReader(alert.body()))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	request.Header.Set("Title", mime.BEncoding.Encode("utf-8", alert.title()))
	if alert.IsUrgent() {
		request.Header.Set("Priority", "high")
	}
	if alert.URL != "" {
		request.Header.Set("Click", alert.URL)
	}
	// A redirect would be followed without the text, and pass for a success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s could not be reached: %w", topic.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	remedy := "check the topic's URL in notify"
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		remedy = "put your user and password into notify, as in https://USER:PASSWORD@HOST/TOPIC"
	case code == http.StatusTooManyRequests:
		remedy = "its limit on messages is reached"
	case code/100 == 5:
		remedy = "the server has a problem"
	}
	return fmt.Errorf("%s answered %d %s: %s", topic.Host, response.StatusCode, http.StatusText(response.StatusCode), remedy)
}
