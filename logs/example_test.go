package logs_test

import (
	"fmt"
	"log"
	"os"

	"earshot/logs"
)

type event struct {
	Text string `json:"text"`
}

func Example() {
	dir, err := os.MkdirTemp("", "logs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	folder := logs.NewFolder(dir)
	defer folder.Close()

	for _, text := range []string{"started", "built", "tested"} {
		err := folder.Append("events", func(*logs.Reader) ([]byte, error) {
			return logs.Encode(event{Text: text}), nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := folder.Sync("events"); err != nil {
		log.Fatal(err)
	}

	events, err := folder.Open("events")
	if err != nil {
		log.Fatal(err)
	}
	defer events.Close()
	for line := range events.Backward(0, events.Size(), nil) {
		fmt.Printf("at %d: %s\n", line.Start, line.Text)
	}
	if err := events.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// at 36: {"text":"tested"}
	// at 19: {"text":"built"}
	// at 0: {"text":"started"}
}

// No other process can write between the look at the log and the append, so a line can be added just once.
func ExampleFolder_Append() {
	dir, err := os.MkdirTemp("", "logs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	folder := logs.NewFolder(dir)
	defer folder.Close()

	line := logs.Encode(event{Text: "released"})
	unlessPresent := func(events *logs.Reader) ([]byte, error) {
		for range events.Forward(0, events.Size(), logs.Containing(string(line))) {
			return nil, nil
		}
		return line, events.Err()
	}
	for range 3 {
		if err := folder.Append("events", unlessPresent); err != nil {
			log.Fatal(err)
		}
	}

	content, err := os.ReadFile(folder.Path("events"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(content))
	// Output:
	// {"text":"released"}
}
