package mesh

import (
	"earshot/mesh/internal/presence"
)

// Register puts an agent on the roster before it runs, and returns its name.
// Until a session has had the name, its mail waits for an agent of the project, if one is given.
func (m *Mesh) Register(project Project, request Request) (string, error) {
	return m.register(request, func(p *presence.Profile) {
		if p.Owner == nil {
			p.Project = project
		}
	})
}

// Check returns why [Mesh.Register] would refuse a request, if it would.
func (r Request) Check() error {
	_, err := r.parse()
	return err
}

// Expect is [Mesh.Register] for an agent whose CLI is about to start in a project. It returns
// the name that the agent is to have, as [Mesh.NameIn] does, which is that project's at once.
func (m *Mesh) Expect(project Project, written string) (string, error) {
	for {
		name, err := m.NameIn(project, written)
		if err != nil {
			return "", err
		}
		if _, err := m.Vacant(name); err != nil {
			return "", err
		}
		isAnothers := false // as it may have become just now
		_, err = m.register(Request{Name: name}, func(p *presence.Profile) {
			isAnothers = p.IsExpected(m.now()) && p.Project.Name != "" && !p.Project.Is(project)
			if !isAnothers && !p.Owned(m.now()) {
				p.Project = project
				p.Expected = true
			}
		})
		if err != nil || !isAnothers || project.Name == "" {
			return name, err
		}
	}
}

func (m *Mesh) register(request Request, place func(*presence.Profile)) (string, error) {
	request, err := request.parse()
	if err != nil {
		return "", err
	}
	if err := m.mail.Create(request.Name); err != nil {
		return "", err
	}
	return request.Name, m.profiles.Update(request.Name, func(p *presence.Profile) error {
		request.applyTo(p)
		place(p)
		p.Touch(m.now())
		return nil
	})
}
