// Command standin lets a person take the model's place, to see lathe from that side.
//
//	go run ./internal/llm/llmtest/standin DIR
//
// It prints its URL. Request N appears as DIR/N.json, DIR/N.txt (readable) and
// DIR/N.last (its last message), and is answered once DIR/N.reply holds a reply
// in llmtest's script language.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: standin DIR")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := llmtest.New("", llmtest.Options{Respond: func(r *llmtest.Request) string {
		base := filepath.Join(os.Args[1], fmt.Sprint(r.Number))
		if err := r.Save(base); err != nil {
			log.Print(err)
		}
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if reply, _ := os.ReadFile(base + ".reply"); len(reply) > 0 {
				return string(reply)
			}
		}
		return ""
	}})
	fmt.Println(server.URL)
	<-ctx.Done()
	if err := server.Close(); err != nil {
		log.Print(err)
	}
}
