package mesh

// NoteDecision adds to the session's log that the person has allowed or refused a tool's call. It must be given nothing of the call's content.
func (s *Session) NoteDecision(decision, tool string) {
	if name := s.Name(); name != "" {
		s.mesh.report.Note("noting a decision for "+name, s.mesh.mail.NoteDecision(name, decision, tool))
	}
}
