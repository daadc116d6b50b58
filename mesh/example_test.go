package mesh_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"earshot/mesh"
)

// openExample opens an empty folder. A real program opens the agents' own, by default ~/.earshot.
func openExample() (m *mesh.Mesh, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	m, err = mesh.Open(dir, mesh.Options{})
	check(err)
	return m, func() {
		m.Close()
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func sendAsAnn(m *mesh.Mesh, text string) {
	ann, err := m.Guest("ann")
	check(err)
	defer ann.Close()
	_, err = ann.Send(mesh.Draft{To: "bob", Text: text})
	check(err)
}

// A program that only sends needs no name of its own: a guest is enough.
func ExampleSession_Send() {
	m, remove := openExample()
	defer remove()

	ci, err := m.Guest("ci")
	check(err)
	defer ci.Close()
	receipt, err := ci.Send(mesh.Draft{To: "bob", Text: "The build is red."})
	check(err)
	fmt.Println(receipt.Recipients[0].Name, receipt.Recipients[0].Status)
	// Output: bob never_joined
}

// Mail stays unread until Done says that it was handed over, so a crash between the two loses none.
func ExampleSession_Fetch() {
	m, remove := openExample()
	defer remove()
	sendAsAnn(m, "Which branch?")

	bob := m.NewSession(mesh.Identity{})
	defer bob.Close()
	check(bob.Join(mesh.Request{Name: "bob", About: "knows the branches"}))
	batch, err := bob.Fetch(context.Background(), mesh.Want{Wait: time.Minute})
	check(err)
	for _, message := range batch.Messages {
		fmt.Println(message.From+":", message.Text)
	}
	check(batch.Done(true))
	// Output: ann: Which branch?
}

// Following shows an agent's mail and consumes none.
func ExampleMesh_Follow() {
	m, remove := openExample()
	defer remove()
	sendAsAnn(m, "Which branch?")

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	past, live, err := m.Follow(ctx, "bob", 10, 50*time.Millisecond)
	check(err)
	fmt.Println("before:", past[0].Entry.Text)

	sendAsAnn(m, "Never mind.")
	event := <-live
	fmt.Println("live:", event.Entry.Text)
	// Output:
	// before: Which branch?
	// live: Never mind.
}
