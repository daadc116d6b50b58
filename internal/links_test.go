package internal_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode   = regexp.MustCompile("(?ms)^```.*?^```")
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`) // without a colon, so no URL
	pageInCode   = regexp.MustCompile(`\bdocs/[\w/]+\.md(#[\w-]+)?`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// repository is this checkout.
var repository = os.DirFS("..")

func prose(file string) (string, error) {
	content, err := fs.ReadFile(repository, file)
	return fencedCode.ReplaceAllString(string(content), ""), err
}

// leadsSomewhere takes a path from the top of the repository, with any anchor.
func leadsSomewhere(target string) bool {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	text, err := prose(file)
	if err != nil || !hasAnchor {
		return err == nil
	}
	return slices.ContainsFunc(heading.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

// linksOf returns where a page's links lead, or the pages that a Go file names.
func linksOf(file, text string) (targets []string) {
	if path.Ext(file) == ".go" {
		return pageInCode.FindAllString(text, -1)
	}
	for _, match := range markdownLink.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(match[1], "#") {
			targets = append(targets, file+match[1])
		} else {
			targets = append(targets, path.Join(path.Dir(file), match[1]))
		}
	}
	return targets
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	var pages, listed []string
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", ".cache", "bin", "dist"}, file) {
			return fs.SkipDir
		}
		if path.Ext(file) != ".md" && path.Ext(file) != ".go" {
			return nil
		}
		text, err := prose(file)
		targets := linksOf(file, text)
		for _, target := range targets {
			if !leadsSomewhere(target) {
				t.Errorf("%s links to %s, which is not there", file, target)
			}
		}
		if path.Base(file) == "README.md" {
			listed = append(listed, targets...)
		}
		if strings.HasPrefix(file, "docs/") {
			pages = append(pages, file)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	for _, page := range pages {
		if !slices.Contains(listed, page) {
			t.Errorf("neither README.md nor docs/README.md lists %s", page)
		}
	}
}
