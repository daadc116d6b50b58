package mesh

// A Terminal is the tmux pane in which an agent's CLI runs. The zero value means that none is known.
type Terminal struct {
	// Socket is the path of the tmux server's socket, and Server its pid.
	Socket string `json:"socket"`
	Server string `json:"server"`
	// Pane is an id, such as "%3".
	Pane string `json:"pane"`
}

// TerminalOf returns the terminal of the session that has a name now, as that session reported it.
func (m *Mesh) TerminalOf(written string) Terminal {
	name, err := ParseName(written)
	if err != nil {
		return Terminal{}
	}
	p := m.vouchedProfile(name)
	if !p.Owned(m.now()) {
		return Terminal{}
	}
	return Terminal(p.Terminal)
}
