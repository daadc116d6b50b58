package watch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"earshot/watch"
)

func ExampleLines() {
	file, err := os.CreateTemp("", "log")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	lines := watch.Lines(ctx, file.Name(), 0, 50*time.Millisecond)
	fmt.Fprint(file, "first\nsec")
	fmt.Println(string((<-lines).Text))
	fmt.Fprint(file, "ond\n") // a line comes only once it is whole
	fmt.Println(string((<-lines).Text))
	// Output:
	// first
	// second
}

func ExampleNotifier() {
	file, err := os.CreateTemp("", "log")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()

	var notifier watch.Notifier
	defer notifier.Close()
	waiter := notifier.Watch(file.Name(), 250*time.Millisecond)
	defer waiter.Close()

	go func() { fmt.Fprint(file, "news") }()

	// Wait says only that the file may have changed, so look each time.
	for waiter.Wait(context.Background()) {
		content, err := os.ReadFile(file.Name())
		if err != nil {
			log.Fatal(err)
		}
		if len(content) > 0 {
			fmt.Println(string(content))
			break
		}
	}
	// Output:
	// news
}
