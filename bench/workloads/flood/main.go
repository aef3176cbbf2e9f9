package main

import (
	"fmt"
	"os"
	"strconv"
)

// A message without a reply channel only adds.
type message struct {
	amount int
	reply  chan int
}

func counter(messages chan message) {
	sum := 0
	for m := range messages {
		sum += m.amount
		if m.reply != nil {
			m.reply <- sum
		}
	}
}

func main() {
	senders, _ := strconv.Atoi(os.Args[1])
	each := 4000000 / senders
	messages, reply := make(chan message, 4096), make(chan int)
	go counter(messages)
	for range senders {
		go func() {
			for step := range each {
				messages <- message{step, nil}
			}
			reply <- each
		}()
	}
	sent := 0
	for range senders {
		sent += <-reply
	}
	messages <- message{0, reply}
	fmt.Println(sent, <-reply)
}
