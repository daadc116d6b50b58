package main

import (
	"slices"
	"strings"

	"earshot/mesh"
)

// resolveNames spells each name that the arguments list, once. They may also be joined by commas, as for send.
func resolveNames(args []string, resolve func(written string) (string, error)) (names []string, err error) {
	for written := range strings.SplitSeq(strings.Join(args, ","), ",") {
		if strings.TrimSpace(written) == "" && len(names) > 0 {
			continue // as in: ann, bob
		}
		name, err := resolve(written)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// known spells a name that has been used, whatever the working folder.
func (a *app) known(written string) (string, error) { return a.mesh.Known(mesh.Project{}, written) }

// knownHere spells a name that has been used, as it is meant in the working folder's project.
func (a *app) knownHere(written string) (string, error) {
	return a.mesh.Known(currentProject(), written)
}
