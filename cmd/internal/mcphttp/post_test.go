package mcphttp

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"earshot/cmd/internal/tools"
)

func TestAPostOfTooManyValuesIsRefused(t *testing.T) {
	onHTTPStage(t, func(st httpStage) {
		w := httptest.NewRecorder()
		st.post(w, "", `"method":"ping","params":{"_meta":{"x":[`+strings.Repeat("{},", tools.MaxValues)+`{}]}}`, st.initialize(""))
		if w.Code != http.StatusRequestEntityTooLarge || !strings.Contains(w.Body.String(), "send less") {
			st.Errorf("the answer is %d %s", w.Code, w.Body)
		}
	})
}
