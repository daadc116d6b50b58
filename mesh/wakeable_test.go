package mesh

import "testing"

func TestAnAgentIsWakeableOnlyWhenNothingStandsInTheWay(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.mentions(st.WhyNotWakeable("bob"), "has not joined")
		st.join("ann")
		st.mentions(st.WhyNotWakeable("ann"), "no bell")

		bob := st.worker("bob")
		st.same([]string{st.WhyNotWakeable("bob")}, "")
		observe(bob.Session, DialogOpened)
		st.mentions(st.WhyNotWakeable("bob"), "blocked on a dialog")
		st.ok(st.profiles.SetPaused("bob", true))
		st.mentions(st.WhyNotWakeable("bob"), "paused")
	})
}
