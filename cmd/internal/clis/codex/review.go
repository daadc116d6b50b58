package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
	"earshot/internal/lazy"
)

// Codex runs a hook only once the user has reviewed it. It keeps each review in config.toml, under the
// hook's file, event and position, with a hash of the hook alone. So a hook that setup shifts would
// silently stop, unless its review is shifted too. Nothing in earshot ever makes a review, or changes one.

var reviewsPath = configfile.Path{"hooks", "state"}

// reviewKey matches FOLDER/FILE:EVENT:GROUP:HANDLER, in two parts: the folder, and the place in it.
var reviewKey = lazy.Regexp(`^(.*[/\\])((?:hooks\.json|config\.toml):\w+:\d+:\d+)$`)

var wordBoundary = lazy.Regexp(`(\p{Ll})(\p{Lu})`)

// A placedHook is a handler in one of Codex's files.
type placedHook struct {
	// position is EVENT:GROUP:HANDLER.
	position string
	// content is equal for two hooks to which one review applies.
	content    string
	isEarshots bool
}

func hooksIn(file *configfile.File) []placedHook {
	var events map[string]json.RawMessage
	_, _ = file.Get(configfile.Path{"hooks"}, &events) // Codex reports a bad file itself
	var placed []placedHook
	for _, event := range slices.Sorted(maps.Keys(events)) {
		handlers, _ := setup.Hook{Event: event}.HandlersIn(file) // "state" is no event
		for _, handler := range handlers {
			content := string(handler.Written)
			if handler.IsEarshots() && event == "Interrupt" {
				content = longTimeout().ReplaceAllString(content, `"timeout":3`)
			}
			placed = append(placed, placedHook{
				position:   fmt.Sprintf("%s:%d:%d", strings.ToLower(wordBoundary().ReplaceAllString(event, "${1}_$2")), handler.Group, handler.Index),
				content:    cli.JSONText([]string{event, handler.Matcher, content}),
				isEarshots: handler.IsEarshots(),
			})
		}
	}
	return placed
}

// longTimeout is what earlier versions gave the Interrupt hook. Codex cuts it to 3 s before it takes the hash.
var longTimeout = lazy.Regexp(`"timeout":5\b`)

// places returns the content of each hook of an account, by its place: as it is on the disk, and as it will be.
func places(folder string, batch *configfile.Batch) (before, after map[string]string) {
	before = map[string]string{}
	after = map[string]string{}
	for _, name := range []string{hooksName, configName} {
		saved := configfile.Peek(filepath.Join(folder, name))
		for _, placed := range hooksIn(saved) {
			before[name+":"+placed.position] = placed.content
		}
		for _, placed := range hooksIn(cmp.Or(batch.Loaded(saved.Name()), saved)) {
			after[name+":"+placed.position] = placed.content
		}
	}
	return before, after
}

// reviewMoves says for each place whose hook is not the same afterwards where its review belongs, or "" for nowhere.
func reviewMoves(before, after map[string]string) map[string]string {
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

// moveReviews follows the edits in a batch, in each account's config.toml.
func moveReviews(batch *configfile.Batch, folders []string) error {
	var done []*configfile.File
	for _, folder := range folders {
		name := filepath.Join(folder, configName)
		if len(reviewsIn(name)) == 0 {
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
		if err := moveReviewsIn(config, batch); err != nil {
			return fmt.Errorf("the hooks' reviews in %s cannot be kept: %w", name, err)
		}
	}
	return nil
}

func moveReviewsIn(config *configfile.File, batch *configfile.Batch) error {
	reviews := reviewsIn(config.Name())
	moved := map[string]json.RawMessage{}
	left := len(reviews)
	for _, key := range slices.Sorted(maps.Keys(reviews)) {
		match := reviewKey().FindStringSubmatch(key)
		if match == nil {
			continue
		}
		folder, place := match[1], match[2]
		newPlace, isMoved := reviewMoves(places(folder, batch))[place]
		if !isMoved {
			continue
		}
		if err := config.Remove(reviewsPath.Child(key)); err != nil {
			return err
		}
		left--
		if newPlace != "" {
			moved[folder+newPlace] = reviews[key]
		}
	}
	for _, key := range slices.Sorted(maps.Keys(moved)) {
		if err := config.Set(reviewsPath.Child(key), moved[key]); err != nil {
			return err
		}
	}
	if left+len(moved) == 0 {
		return config.Remove(reviewsPath)
	}
	return nil
}

func reviewsIn(config string) map[string]json.RawMessage {
	return cli.SettingIn[map[string]json.RawMessage](config, reviewsPath...)
}

// accountFolders lists the accounts that may share a file with this one, which comes first.
func accountFolders() []string {
	folders := slices.Concat([]string{configDir()}, codex.UsualFolders(), setup.AccountFolders(codex.Name))
	for _, key := range slices.Sorted(maps.Keys(reviewsIn(userConfig()))) {
		if match := reviewKey().FindStringSubmatch(key); match != nil && !slices.Contains(folders, match[1]) {
			folders = append(folders, match[1])
		}
	}
	return folders
}

// reviewProblem says why the user's review does not let all of earshot's hooks run, or is "".
func reviewProblem() string {
	type review struct {
		Hash    string `json:"trusted_hash"`
		Enabled *bool  `json:"enabled"`
	}
	// Codex resolves the links in CODEX_HOME, but not in its default.
	reviews := map[string]review{}
	for key, found := range cli.SettingIn[map[string]review](userConfig(), reviewsPath...) { // a bad one trusts nothing
		if match := reviewKey().FindStringSubmatch(key); match != nil && configfile.Same(match[1], configDir()) {
			reviews[match[2]] = found
		}
	}
	file := configfile.Peek(currentHooks().File)
	for _, placed := range hooksIn(file) {
		found := reviews[filepath.Base(file.Name())+":"+placed.position]
		switch {
		case !placed.isEarshots:
		case found.Enabled != nil && !*found.Enabled:
			return "one of earshot's hooks is turned off, so nobody can be sure whether it is working, idle or blocked: turn it on in /hooks"
		case found.Hash == "":
			return asksAboutHooks
		}
	}
	return ""
}
