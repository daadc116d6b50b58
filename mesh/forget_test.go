package mesh

import (
	"strconv"
	"testing"
)

func TestAForcedForgetMarksAllMailButNeverARunningAgents(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.join("bob")
		st.join("cat")
		st.say(ann, "cat,human", "hello")
		st.send(ann, Draft{To: "bob", Text: "a job", ExpectReply: true})
		for i := range MaxCount + 4 {
			st.say(ann, "bob", strconv.Itoa(i))
		}
		bob.Close()

		_, err := st.Forget("cat", true)
		st.refused(err, "cat is running")
		st.same(st.read(st.guest(Human)), "hello")
		offline, err := st.View().Offline()
		st.ok(err)
		st.same(offline, "bob")

		marked, err := st.Forget(" Bob", true)
		if marked != MaxCount+5 || err != nil {
			t.Fatal(marked, err)
		}
		agents, err := st.View().Agents()
		st.ok(err)
		var roster []string
		for _, agent := range agents {
			roster = append(roster, agent.Name+" "+strconv.Itoa(agent.Unread))
		}
		st.same(roster, "ann 0", "cat 1", "human 0")
	})
}
