package mesh

import (
	"testing"
	"time"
)

// slowStart is how long a CLI may take from a bell to the start of its turn.
const slowStart = 8 * time.Second

func TestADelegatesAnswerGivesTheWorkerTimeToWake(t *testing.T) {
	for name, remindedFirst := range map[string]bool{"asked at once": false, "asked when reminded": true} {
		t.Run(name, func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				lead, bob, cy := st.join("lead"), st.worker("bob"), st.join("cy")
				st.request(lead, "bob")
				bob.takeJob()
				if remindedFirst {
					bob.endTurn("")
					bob.bell.after(remindAfter+2*time.Second, 1)
					observe(bob.Session, OtherwisePrompted)
				}
				st.request(bob.Session, "cy")
				bob.endTurn("I have asked cy.")
				st.read(cy)
				bob.bell.after(30*time.Second, 0)

				st.say(cy, "bob", "done")
				st.mentions(bob.bell.after(slowStart, 1), "1 unread message from cy")
				st.noticesAfter(0, lead)
			})
		})
	}
}

func TestNoBellForOpenRequestsFollowsOneForMail(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.request(lead, "bob")
		bob.takeJob()
		bob.Close()
		st.say(lead, "bob", "are you there?")

		next := st.worker("bob")
		st.mentions(next.bell.after(slowStart, 1), "1 unread message from lead")
		observe(next.Session, OtherwisePrompted, TurnEnded)
		st.mentions(next.bell.after(2*time.Second, 1), "an earlier session")
	})
}

func TestLastWordsSurviveABellInTheMiddleOfTheTurn(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.request(lead, "bob")
		bob.takeJob()
		st.say(lead, "bob", "mind the docs too")
		bob.takeJob()
		bob.endTurn("The tests pass.")
		bob.bell.after(remindAfter+2*time.Second, 1)
		observe(bob.Session, OtherwisePrompted)
		bob.endTurn("I have already said so.")
		st.mentions(st.noticesAfter(2*time.Second, lead, NoticeIdle), "The tests pass.")
	})
}
