package mail

// An Identity is what a session knows of the program it serves.
type Identity struct {
	CLI     string  `json:"cli,omitempty"`
	Cwd     string  `json:"cwd,omitempty"`
	Project Project `json:"project,omitzero"`
	// Resume is the CLI's own id for its session, by which a resumed one gets its name back.
	Resume string `json:"resume,omitempty"`
	// Host identifies the CLI's process, if that has only this session. By it a
	// server that the CLI restarts gets its name back, if it is named automatically.
	Host string `json:"host,omitempty"`
	// Terminal is where the CLI runs, if that is in tmux.
	Terminal Terminal `json:"terminal,omitzero"`
	// Control is the socket at which its server takes the person's answers and interrupts.
	Control string `json:"control,omitempty"`
}

// A Terminal is the tmux pane in which an agent's CLI runs. The zero value means that none is known.
type Terminal struct {
	// Socket is the path of the tmux server's socket, and Server its pid.
	Socket string `json:"socket"`
	Server string `json:"server"`
	// Pane is an id, such as "%3".
	Pane string `json:"pane"`
}
