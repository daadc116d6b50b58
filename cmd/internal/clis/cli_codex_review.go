package clis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// Codex runs a hook only once the user has reviewed it. It keeps each review in config.toml, under the
// hook's file, event and position, with a hash of the hook alone. So a hook that setup shifts would
// silently stop, unless its review is shifted too. Nothing in earshot ever makes a review, or changes one.

var codexReviews = configfile.Path{"hooks", "state"}

// codexReviewKey matches FOLDER/FILE:EVENT:GROUP:HANDLER, in two parts: the folder, and the place in it.
var codexReviewKey = regexp.MustCompile(`^(.*[/\\])((?:hooks\.json|config\.toml):\w+:\d+:\d+)$`)

var wordBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// A placedHook is a handler in one of Codex's files.
type placedHook struct {
	// position is EVENT:GROUP:HANDLER.
	position string
	// content is equal for two hooks to which one review applies.
	content    string
	isEarshots bool
}

func codexHooksIn(file *configfile.File) []placedHook {
	var events map[string]json.RawMessage
	_, _ = file.Get(configfile.Path{"hooks"}, &events) // Codex reports a bad file itself
	var placed []placedHook
	for _, event := range slices.Sorted(maps.Keys(events)) {
		handlers, _ := hook{event: event}.handlersIn(file) // "state" is no event
		for _, handler := range handlers {
			content := string(handler.written)
			if handler.isEarshots() && event == "Interrupt" {
				content = longTimeout.ReplaceAllString(content, `"timeout":3`)
			}
			placed = append(placed, placedHook{
				position:   fmt.Sprintf("%s:%d:%d", strings.ToLower(wordBoundary.ReplaceAllString(event, "${1}_$2")), handler.group, handler.index),
				content:    jsonText([]string{event, handler.matcher, content}),
				isEarshots: handler.isEarshots(),
			})
		}
	}
	return placed
}

// longTimeout is what earlier versions gave the Interrupt hook. Codex cuts it to 3 s before it takes the hash.
var longTimeout = regexp.MustCompile(`"timeout":5\b`)

// codexPlaces returns the content of each hook of an account, by its place: as it is on the disk, and as it will be.
func codexPlaces(folder string, batch *configfile.Batch) (before, after map[string]string) {
	before = map[string]string{}
	after = map[string]string{}
	for _, name := range []string{codexHooksName, codexConfigName} {
		saved, err := configfile.Load(filepath.Join(folder, name))
		if err != nil {
			continue // and so not edited
		}
		for _, placed := range codexHooksIn(saved) {
			before[name+":"+placed.position] = placed.content
		}
		for _, placed := range codexHooksIn(cmp.Or(batch.Loaded(saved.Name()), saved)) {
			after[name+":"+placed.position] = placed.content
		}
	}
	return before, after
}

// codexMoves says for each place whose hook is not the same afterwards where its review belongs, or "" for nowhere.
func codexMoves(before, after map[string]string) map[string]string {
	inOrder := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	moves := map[string]string{}
	for place, content := range after {
		if before[place] != content {
			moves[place] = "" // a review that was left there is of another hook
		}
	}
	// Of several hooks with one content, the first stays the first.
	free := slices.SortedFunc(maps.Keys(after), inOrder)
	for _, place := range slices.SortedFunc(maps.Keys(before), inOrder) {
		i := slices.IndexFunc(free, func(other string) bool { return after[other] == before[place] })
		if i < 0 {
			moves[place] = ""
			continue
		}
		if free[i] != place {
			moves[place] = free[i]
		}
		free = slices.Delete(free, i, i+1)
	}
	return moves
}

// moveCodexReviews follows the edits in a batch, in each account's config.toml.
func moveCodexReviews(batch *configfile.Batch, folders []string) error {
	var done []*configfile.File
	for _, folder := range folders {
		name := filepath.Join(folder, codexConfigName)
		if len(codexReviewsIn(name)) == 0 {
			continue
		}
		config, err := batch.Load(name)
		if err != nil {
			return err
		}
		if slices.Contains(done, config) {
			continue
		}
		done = append(done, config)
		if err := moveCodexReviewsIn(config, batch); err != nil {
			return fmt.Errorf("the hooks' reviews in %s cannot be kept: %w", name, err)
		}
	}
	return nil
}

func moveCodexReviewsIn(config *configfile.File, batch *configfile.Batch) error {
	reviews := codexReviewsIn(config.Name())
	moved := map[string]json.RawMessage{}
	left := len(reviews)
	for _, key := range slices.Sorted(maps.Keys(reviews)) {
		match := codexReviewKey.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		folder, place := match[1], match[2]
		newPlace, isMoved := codexMoves(codexPlaces(folder, batch))[place]
		if !isMoved {
			continue
		}
		if err := config.Remove(codexReviews.Child(key)); err != nil {
			return err
		}
		left--
		if newPlace != "" {
			moved[folder+newPlace] = reviews[key]
		}
	}
	for _, key := range slices.Sorted(maps.Keys(moved)) {
		if err := config.Set(codexReviews.Child(key), moved[key]); err != nil {
			return err
		}
	}
	if left+len(moved) == 0 {
		return config.Remove(codexReviews)
	}
	return nil
}

func codexReviewsIn(config string) map[string]json.RawMessage {
	var reviews map[string]json.RawMessage
	_, _ = configfile.Read(config, codexReviews, &reviews) // Codex reports a bad file itself
	return reviews
}

// codexFolders lists the accounts that may share a file with this one, which comes first.
func codexFolders() []string {
	codex := lookup("codex")
	folders := append([]string{codexDir()}, codex.usualFolders()...)
	if known, err := readRecord(); err == nil {
		for _, other := range known.Accounts {
			if other.CLI == codex.name {
				folders = append(folders, other.Folder)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(codexReviewsIn(codexConfig()))) {
		if match := codexReviewKey.FindStringSubmatch(key); match != nil && !slices.Contains(folders, match[1]) {
			folders = append(folders, match[1])
		}
	}
	return folders
}

// codexReviewProblem says why the user's review does not let all of earshot's hooks run, or is "".
func codexReviewProblem() string {
	type review struct {
		Hash    string `json:"trusted_hash"`
		Enabled *bool  `json:"enabled"`
	}
	// Codex resolves the links in CODEX_HOME, but not in its default.
	reviews := map[string]review{}
	for key, written := range codexReviewsIn(codexConfig()) {
		if match := codexReviewKey.FindStringSubmatch(key); match != nil && configfile.Same(match[1], codexDir()) {
			var found review
			_ = json.Unmarshal(written, &found) // a bad one trusts nothing
			reviews[match[2]] = found
		}
	}
	file, err := configfile.Load(codexHooks().file)
	if err != nil {
		return codexAsksAboutHooks
	}
	for _, placed := range codexHooksIn(file) {
		found := reviews[filepath.Base(file.Name())+":"+placed.position]
		switch {
		case !placed.isEarshots:
		case found.Enabled != nil && !*found.Enabled:
			return "one of earshot's hooks is turned off, so nobody can be sure whether it is working, idle or blocked: turn it on in /hooks"
		case found.Hash == "":
			return codexAsksAboutHooks
		}
	}
	return ""
}
