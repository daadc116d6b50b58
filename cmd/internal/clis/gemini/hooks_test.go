package gemini

import (
	"reflect"
	"testing"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
)

func TestADialogSaysOnlyWhatTheHookTells(t *testing.T) {
	for details, want := range map[string]control.Dialog{
		`{"type":"exec","title":"Confirm","command":"rm -rf *","rootCommand":"rm"}`: {Kind: control.KindCommand, Tool: "exec", Content: "rm -rf *"},
		`{"type":"edit","fileName":"a.py","filePath":"/shop/sub/a.py","fileDiff":"Index: a.py\n===\n--- a.py\n+++ a.py\n@@ -1 +1 @@\n-a\n+b\n"}`: {
			Kind: control.KindDiff, Tool: "edit", Folder: "/shop", Content: "File: /shop/sub/a.py\n@@ -1 +1 @@\n-a\n+b\n",
		},
	} {
		if got := dialogOf(host.Event{Folder: "/shop", Input: details}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
