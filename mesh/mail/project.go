package mail

import "slices"

// A Project is a repository. The zero value means none.
type Project struct {
	// Name is the remote's last part or, without a remote, the folder's name.
	Name string `json:"name"`
	// Key tells apart repositories of one name: the remote, else the path. It is
	// empty if only the name is known.
	Key string `json:"key,omitempty"`
	// Path is set if Key is a remote. It is the key by which the repository was known before it had one.
	Path string `json:"path,omitempty"`
	// Folder is the main worktree's name, which is a group too.
	Folder string `json:"folder,omitempty"`
}

// Groups lists the groups that an agent is in by working in the project.
func (p Project) Groups() []string {
	return slices.DeleteFunc([]string{p.Name, p.Folder}, func(group string) bool { return group == "" })
}

// Matches reports whether two projects are the same. An empty project matches every project.
func (p Project) Matches(other Project) bool {
	switch {
	case p.Name == "" || other.Name == "":
		return true
	case p.Key != "" && other.Key != "":
		// A remote moves in a fork or a transfer. The path alone proves little, since containers share one.
		hasNewRemote := p.Path != "" && p.Path == other.Path && p.Name == other.Name
		return p.Key == other.Key || p.Key == other.Path || p.Path == other.Key || hasNewRemote
	}
	return slices.Contains(p.Groups(), other.Name) || slices.Contains(other.Groups(), p.Name)
}

// Is reports whether two projects are the same one. An empty project is none.
func (p Project) Is(other Project) bool { return p.Name != "" && other.Name != "" && p.Matches(other) }
